package linalg

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/internal/kernel"
)

// BenchmarkEigen gives the time of a decomposition that newton takes every epoch, and how many times as long gonum takes.
func BenchmarkEigen(b *testing.B) {
	for _, n := range []int{48, 128, 320, 1200} {
		a := kernel.Gram(Uniform[float64](2*n, n, rand.New(rand.NewPCG(1, 1))))
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				Eigen(a, n)
			}
			start := time.Now()
			for range b.N {
				new(mat.EigenSym).Factorize(mat.NewSymDense(n, a.Data), true)
			}
			b.ReportMetric(float64(time.Since(start))/float64(b.Elapsed()), "x-gonum")
		})
	}
}
