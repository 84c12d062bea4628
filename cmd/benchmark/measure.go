package main

import (
	"context"
	"fmt"
	"runtime"

	"github.com/dustin/go-humanize"

	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

const (
	tolerance = 1e-6
	heading   = "| matrix | shape, entries | rank | best peer | autoencoder | ratio | `--method svd` | ratio |\n| --- | --- | --- | --- | --- | --- | --- | --- |\n"
)

// row has one job's times. Without a peer, peerSeconds is empty.
type row struct {
	job
	rows, columns, entries, epochs int
	peer                           string
	autoencoder, svd, peerSeconds  []float64
}

// measure runs the three sides in turn, so that a change in the machine's speed meets them all.
func (j job) measure(ctx context.Context, o options) (row, error) {
	r := row{job: j}
	m, err := j.load()
	if err != nil {
		return r, err
	}
	r.rows, r.columns = m.Dims()
	r.entries = m.NonZeros()
	fit := func(method model.Method, tolerance float64) (model.Training, error) {
		runtime.GC()
		network, err := train.Fit(ctx, m, j.rank,
			&train.Settings{Method: method, Tolerance: tolerance, Seed: 1, Center: j.center})
		if err != nil {
			return model.Training{}, err
		}
		return network.Training, nil
	}
	exact, err := fit(train.SVD, 0)
	if err != nil {
		return r, err
	}
	timed := func(method model.Method, seconds *[]float64) error {
		t, err := fit(method, tolerance)
		if err != nil {
			return err
		}
		*seconds = append(*seconds, t.Seconds)
		if method == train.Autoencoder {
			r.epochs = t.EpochsRun
		}
		return withinTolerance(string(method), t.Error, exact.Error)
	}
	var p *peer
	if o.python != "" {
		if p, err = newPeer(ctx, o.python, j, m, exact.Error); err != nil {
			return r, err
		}
		defer p.close()
		r.peer = p.best
	}
	for range o.repeats {
		if err := timed(train.Autoencoder, &r.autoencoder); err != nil {
			return r, err
		}
		if err := timed(train.SVD, &r.svd); err != nil {
			return r, err
		}
		if p != nil {
			seconds, err := p.time(ctx)
			if err != nil {
				return r, err
			}
			r.peerSeconds = append(r.peerSeconds, seconds)
		}
	}
	return r, nil
}

func withinTolerance(name string, reached, optimum float64) error {
	if excess := reached/optimum - 1; !(excess <= tolerance) {
		return fmt.Errorf("%s ended at an excess error of %.2g, so its time does not count", name, excess)
	}
	return nil
}

func (r row) String() string {
	name, peer := label.Printable(r.name), "-"
	if r.center {
		name += ", centred"
	}
	ratio := func([]float64) string { return "-" }
	if len(r.peerSeconds) > 0 {
		peer = fmt.Sprintf("%s, %.3g s", r.peer, median(r.peerSeconds))
		ratio = func(seconds []float64) string { return fmt.Sprintf("%.2f", median(seconds)/median(r.peerSeconds)) }
	}
	entries, unit := humanize.ComputeSI(float64(r.entries))
	return fmt.Sprintf("| %s | %d x %d, %.1f%s | %d | %s | %.3g s, %d epochs | %s | %.3g s | %s |",
		name, r.rows, r.columns, entries, unit, r.rank,
		peer, median(r.autoencoder), r.epochs, ratio(r.autoencoder), median(r.svd), ratio(r.svd))
}
