package main

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
	"github.com/lowrank-go/lowrank/train"
)

var modelledCores = []int{8, 16, 64}

// threadCounts double up to the machine's.
func threadCounts() (counts []int) {
	most := runtime.GOMAXPROCS(0)
	for count := 1; count < most; count *= 2 {
		counts = append(counts, count)
	}
	return append(counts, most)
}

// scalingTable has newton and the SVD on each job, and the networks.
func scalingTable(o options, jobs []job) table {
	t := table{heading: "| run |"}
	for _, count := range threadCounts() {
		t.heading += fmt.Sprintf(" measured on %d |", count)
	}
	for _, cores := range modelledCores {
		t.heading += fmt.Sprintf(" ceiling on %d |", cores)
	}
	t.heading += "\n|" + strings.Repeat(" --- |", strings.Count(t.heading, "|")-1) + "\n"
	add := func(name string, load func() (*data.Matrix, error), rank int, s *train.Settings) {
		t.rows = append(t.rows, func(ctx context.Context, o options) (string, error) {
			m, err := load()
			if err != nil {
				return "", err
			}
			figures, err := scalingOf(o.repeats, func() error {
				_, err := train.Fit(ctx, m, rank, s)
				return err
			})
			return "| " + label.Printable(name) + " |" + figures, err
		})
	}
	for _, j := range jobs {
		name := fmt.Sprintf("%s, rank %d, ", j.name, j.rank)
		add(name+"newton", j.load, j.rank, &train.Settings{Tolerance: tolerance, Center: j.center})
		add(name+"svd", j.load, j.rank, &train.Settings{Tolerance: tolerance, Center: j.center, Method: train.SVD})
	}
	for _, j := range networkJobs(o) {
		add(j.name, j.rows, j.Rank, j.settings())
		if j.settings().Loss == train.Multinomial {
			add("muon, on those counts", j.rows, j.Rank, &train.Settings{Optimizer: train.Muon, Weighting: data.TFIDF, Epochs: j.Epochs})
		}
	}
	return t
}

// scalingOf returns the cells of a row: median times, and then speed-ups over one thread.
func scalingOf(repeats int, work func() error) (cells string, err error) {
	counts, run := threadCounts(), func() {
		if err == nil {
			err = work()
		}
	}
	medianOf := func(timed func() time.Duration) float64 {
		var seconds []float64
		for range repeats {
			runtime.GC()
			seconds = append(seconds, timed().Seconds())
		}
		return median(seconds)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var alone float64
	for _, count := range counts {
		runtime.GOMAXPROCS(count)
		seconds := medianOf(func() time.Duration {
			start := time.Now()
			run()
			return time.Since(start)
		})
		alone, cells = cmp.Or(alone, seconds), cells+fmt.Sprintf(" %.3g s |", seconds)
	}
	for _, cores := range modelledCores {
		cells += fmt.Sprintf(" %.1f x |", alone/medianOf(func() time.Duration { return parallel.Model(cores, run) }))
	}
	return cells, err
}
