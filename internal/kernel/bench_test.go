package kernel

import (
	"math/rand/v2"
	"testing"
	"time"

	"gonum.org/v1/gonum/blas"
	blasgonum "gonum.org/v1/gonum/blas/gonum"
)

// race reports the speed of run, and how many times as fast it is as the peer in the same run.
func race(b *testing.B, flops int, run, peer func()) {
	b.Helper()
	for b.Loop() {
		run()
	}
	ours := b.Elapsed().Seconds() / float64(b.N)
	start, rounds := time.Now(), 0
	for ; time.Since(start) < 300*time.Millisecond; rounds++ {
		peer()
	}
	b.ReportMetric(float64(flops)/ours/1e9, "GFLOP/s")
	b.ReportMetric(time.Since(start).Seconds()/float64(rounds)/ours, "x-peer")
}

// raceTwin uses the plain Go twin as the peer.
func raceTwin(b *testing.B, flops int, run func()) {
	b.Helper()
	race(b, flops, run, func() {
		defer using(plainGo)()
		run()
	})
}

var benchRandom = rand.New(rand.NewPCG(1, 2))

// BenchmarkTile runs from L1 on one core, which is as near as a product gets to the CPU's limit.
func BenchmarkTile(b *testing.B) {
	a, panel, c := NewDense[float32](tileRows, depthBytes/4), NewDense[float32](depthBytes/4, 16), NewDense[float32](tileRows, 16)
	left, _, _ := stride(a, false)
	raceTwin(b, 100*2*tileRows*16*depthBytes/4, func() {
		for range 100 {
			tiles(depthBytes/4, left, panel.Data, 0, 1, c.Data, 16, false)
		}
	})
}

func BenchmarkGemm(b *testing.B) {
	const m, w = 12500, 128
	var peer blasgonum.Implementation
	b.Run("float32", func(b *testing.B) {
		x, y, z := random[float32](benchRandom, m, w).Clone(), random[float32](benchRandom, w, w).Clone(), NewDense[float32](m, w)
		race(b, 2*m*w*w, func() { Gemm(z, 1, x, y, 0) },
			func() { peer.Sgemm(blas.NoTrans, blas.NoTrans, m, w, w, 1, x.Data, w, y.Data, w, 0, z.Data, w) })
	})
	b.Run("float64", func(b *testing.B) {
		x, y, z := random[float64](benchRandom, m, w).Clone(), random[float64](benchRandom, w, w).Clone(), NewDense[float64](m, w)
		race(b, 2*m*w*w, func() { Gemm(z, 1, x, y, 0) },
			func() { peer.Dgemm(blas.NoTrans, blas.NoTrans, m, w, w, 1, x.Data, w, y.Data, w, 0, z.Data, w) })
	})
	b.Run("cross", func(b *testing.B) {
		x, y, z := random[float32](benchRandom, m, w).Clone(), random[float32](benchRandom, m, w).Clone(), NewDense[float32](w, w)
		race(b, 2*m*w*w, func() { Cross(x, y) },
			func() { peer.Sgemm(blas.Trans, blas.NoTrans, w, w, m, 1, x.Data, w, y.Data, w, 0, z.Data, w) })
	})
}

func benchmarkSparse[T Float](columns, width int) func(*testing.B) {
	return func(b *testing.B) {
		s, x := randomSparse[T](benchRandom, 12500, columns, 200), random[T](benchRandom, columns, width).Clone()
		dst := NewDense[T](12500, width)
		raceTwin(b, 2*s.Entries()*width, func() { SparseMul(dst, s, x, false) })
	}
}

func BenchmarkSparseMul(b *testing.B) {
	b.Run("float32/500x128", benchmarkSparse[float32](500, 128))
	b.Run("float32/50000x128", benchmarkSparse[float32](50000, 128))
	b.Run("float64/50000x8", benchmarkSparse[float64](50000, 8))
}

func BenchmarkVector(b *testing.B) {
	const n = 1024
	d, rows := random[float32](benchRandom, 8, n).Clone(), NewDense[float64](65, RotateWidth)
	d.RowRange(2, 4).Rectify()
	angles, ids, targets, gains := make([]float64, 128), []int32{0, 1}, Targets{2, 3, 4, 5, 6, 7}, make([]float32, 2*Lanes)
	for _, routine := range []struct {
		name  string
		flops int
		run   func()
	}{
		{"Dot", 2 * n, func() { Dot(d.Row(0), d.Row(1)) }},
		{"Axpy", 2 * n, func() { Axpy(d.Row(4), 2, d.Row(0), d.Row(1)) }},
		{"Rotate", 6 * 64 * RotateWidth, func() { Rotate(rows.Data, angles) }},
		{"Adam", 12 * n, func() { Adam(d.Row(5), d.Row(0), d.Row(6), d.Row(2), 0, 0.1, 0.1, 1) }},
		{"ClippedSlope", 5 * n, func() { clear(d.Row(7)); ClippedSlope(d.Row(7), d.Row(0)) }},
		{"ScaledDifference", 4 * n, func() { scaledDifference(d.Row(4), d.Row(0), d.Row(1), d.Row(0), d.Row(3)) }},
		{"Scores", 24 * n, func() { Scores(make([]float32, 2*Lanes), &d, ids, &d, &targets) }},
		{"Exchange", 48 * n, func() { Exchange(&d, &d, ids, &d, &targets, gains) }},
		{"AdagradPair", 12 * n, func() { AdagradPair(d.Row(0), d.Row(1), d.Row(2), d.Row(3), 0) }},
	} {
		b.Run(routine.name, func(b *testing.B) {
			raceTwin(b, 100*routine.flops, func() {
				for range 100 {
					routine.run()
				}
			})
		})
	}
}
