package train_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/train"
)

// BenchmarkEpoch gives an epoch's time, and its ratio to the first case's in the same run.
func BenchmarkEpoch(b *testing.B) {
	const epochs = 5
	var first float64
	for _, c := range []struct{ rows, perRow, batch int }{{30000, 200, 0}, {30000, 200, 256}, {3000, 200, 0}, {30000, 20, 0}} {
		m := Counts(Seeded(1), c.rows, 30000, c.perRow)
		b.Run(fmt.Sprintf("rows=%d/entries=%d/batch=%d", c.rows, m.NonZeros(), c.batch), func(b *testing.B) {
			var seconds float64
			for b.Loop() {
				times := Must(train.Fit(b.Context(), m, 100, &train.Settings{BatchSize: c.batch, Epochs: epochs})).Training.HistorySeconds
				seconds = (times[epochs-1] - times[0]) / (epochs - 1)
			}
			if first == 0 {
				first = seconds
			}
			b.ReportMetric(seconds, "s/epoch")
			b.ReportMetric(seconds/first, "x-first")
		})
	}
}

// BenchmarkFit gives the time to an excess of 1e-6, and its ratio to the Krylov SVD's in the same run.
func BenchmarkFit(b *testing.B) {
	m := Counts(Seeded(1), 20000, 20000, 100)
	for b.Loop() {
		Must(train.Fit(b.Context(), m, 50, &train.Settings{Tolerance: 1e-6}))
	}
	start := time.Now()
	Must(train.Fit(b.Context(), m, 50, &train.Settings{Tolerance: 1e-6, Method: train.SVD}))
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N)/time.Since(start).Seconds(), "x-svd")
}
