// Package hals finds nonnegative factors X ≈ H W' by hierarchical alternating least squares (Cichocki and Phan, 2009).
//
// Each row remembers its code. An epoch improves the codes of each batch by a few sweeps of coordinate descent, and then W likewise.
// The codes see W moved further along its last change, for as long as that lowers the error (Ang and Gillis, 2019).
package hals

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/internal/safetensors"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

const batchSize, sweeps = 1 << 14, 3

// Trainer stops at a tolerance of an epoch's gain, as a share of the error.
var Trainer = stage.Trainer{
	Name: "hals", Subject: "NMF by its own solver", Activation: "nonnegative", Epochs: 2000, Tolerance: 1e-5,
	Takes:  stage.Takes{Epochs: true, Checkpoint: true, Nonnegative: true},
	Stages: map[string]stage.Opener{"hals": open},
}

type optimizer[T kernel.Float] struct {
	run   *stage.Run
	set   *batch.Set[T]
	scale float64 // of the batches

	codes, products     kernel.Dense[T] // H, and room for a batch's X W
	parts, ahead, image kernel.Dense[T] // W, the same moved further, and room for X'H
	state               state
}

type state struct {
	Error, LastError float64
	Stride           float64 // how far ahead, as a share of the last change
	Calm             int     // epochs in a row that gained less than the tolerance
}

func open(ctx context.Context, r *stage.Run, saved *safetensors.File) (stage.Optimizer, error) {
	if s := r.Source; (s.Entries+s.Cols*r.Plan.Rank)*r.Plan.Rank < 1<<20 || r.Plan.Tolerance < 1e-6 {
		return start[float64](ctx, r, saved)
	}
	return start[float32](ctx, r, saved)
}

func start[T kernel.Float](ctx context.Context, r *stage.Run, saved *safetensors.File) (stage.Optimizer, error) {
	s, rank, size := r.Source, r.Plan.Rank, kernel.SizeOf[T]()
	fixed := float64(rank) * (float64(s.Own*size) + float64(s.Cols)*float64(3*size+8*4) + 8*4*float64(rank))
	rows, err := r.BatchSize(batchSize*s.Processes.Size(), r.Need(size, fixed, float64(2*rank*size)))
	if err != nil {
		return nil, err
	}
	o := &optimizer[T]{run: r, scale: s.UnitScale()}
	if o.set, err = batch.NewSet[T](ctx, s, rows, o.scale, r.Random(stage.DealingStream)); err != nil {
		return nil, err
	}
	o.codes, o.products = kernel.NewDense[T](s.Own, rank), kernel.NewDense[T](o.set.Size, rank)
	for _, m := range []*kernel.Dense[T]{&o.parts, &o.ahead, &o.image} {
		*m = kernel.NewDense[T](s.Cols, rank)
	}
	if saved == nil {
		err = o.initialize(ctx)
	} else {
		safetensors.GetJSON(saved, "hals", &o.state)
		fits := stage.Restore(saved, "codes", o.codes) && stage.Restore(saved, "parts", o.parts) && stage.Restore(saved, "ahead", o.ahead)
		err = stage.Intact(saved, fits)
	}
	if err != nil {
		o.Close()
		return nil, err
	}
	return o, nil
}

// initialize starts each part that the run was not given as a random mixture of rows.
func (o *optimizer[T]) initialize(ctx context.Context) error {
	rng, share := o.run.OwnRandom(stage.WeightStream), 20/float64(o.run.Source.Rows)
	for p := range o.codes.Data {
		if draw := rng.Float64(); draw < share {
			o.codes.Data[p] = T(draw / share)
		}
	}
	err := o.set.Sum(ctx, o.parts, func(first int, x *batch.Batch[T]) { x.AddTransposed(o.parts, o.codesOf(first, x)) })
	given := o.run.Start[flow.Decoder]
	units := min(given.Cols, o.parts.Cols)
	if units > 0 {
		kernel.ConvertInto(o.parts.ColRange(0, units), given.ColRange(0, units))
	}
	o.parts.Rectify()
	o.parts.NormalizeColumns()
	o.ahead.CopyFrom(o.parts)
	o.codes.Zero()
	return err
}

func (o *optimizer[T]) codesOf(first int, x *batch.Batch[T]) kernel.Dense[T] {
	first = min(first, o.codes.Rows) // a process's last batches may be empty
	return o.codes.RowRange(first, first+x.Rows)
}

// Batches is one, since W needs the sums over all batches.
func (o *optimizer[T]) Batches() int { return 1 }

func (o *optimizer[T]) Close() { o.set.Close() }

func (o *optimizer[T]) Step(ctx context.Context, _, _ int) error {
	gram := kernel.Gram(o.ahead)
	o.image.Zero()
	err := o.set.Sum(ctx, o.image, func(first int, x *batch.Batch[T]) {
		codes, products := o.codesOf(first, x), o.products.RowRange(0, x.Rows)
		x.Mul(products, o.ahead)
		linalg.SweepNonnegative(codes, products, gram, sweeps)
		x.AddTransposed(o.image, codes)
	})
	codeGram := kernel.Gram(o.codes)
	if err == nil {
		err = batch.Sum(o.run.Source.Processes, codeGram)
	}
	next, s := o.ahead, &o.state
	linalg.SweepNonnegative(next, o.image, codeGram, sweeps)
	norm := o.run.Source.Norm * o.scale * o.scale
	s.LastError, s.Error = s.Error, max(0, norm-2*kernel.Inner(o.image, next)+kernel.Inner(codeGram, kernel.Gram(next)))
	if s.Error < s.LastError {
		s.Stride = min(0.99, 0.15+0.85*s.Stride)
	} else {
		s.Stride /= 3
	}
	o.revive(next, codeGram)
	kernel.AddScaled(o.parts, -1, next, o.parts)
	kernel.AddScaled(o.parts, T(-1-s.Stride), o.parts, o.parts)
	kernel.AddScaled(o.parts, 1, next, o.parts)
	o.parts.Rectify()
	o.parts, o.ahead = next, o.parts
	return err
}

// revive gives a unit that no row uses the cells of the most used one, each at a random share, so that the two may part.
func (o *optimizer[T]) revive(parts kernel.Dense[T], codeGram linalg.Matrix) {
	lengths, sizes := parts.ColumnSquares(), linalg.Diagonal(codeGram)
	for unit := range sizes {
		sizes[unit] *= lengths[unit]
	}
	order, rng := indices.Descending(sizes), o.run.Random(stage.RevivalStream+o.run.At.Epoch)
	for unit, size := range sizes {
		for j := 0; size == 0 && j < parts.Rows; j++ {
			parts.Row(j)[unit] = parts.Row(j)[order[0]] * T(rng.Float64())
		}
	}
}

func (o *optimizer[T]) EndEpoch(context.Context, int) (stage.Status, error) {
	const calmEpochs = 3
	s := &o.state
	if !kernel.Finite([]float64{s.Error}) {
		return stage.Status{}, stage.ErrDiverged
	}
	rounding := kernel.Epsilon[T]() * o.run.Source.Norm * o.scale * o.scale
	if s.Calm++; math.Abs(s.LastError-s.Error) > o.run.Plan.Tolerance*s.Error+rounding {
		s.Calm = 0
	}
	status := stage.Status{Loss: s.Error / (o.scale * o.scale), EpochsLeft: 20}
	if s.Calm >= calmEpochs {
		status.Stop, status.EpochsLeft = model.Stalled, 0
	}
	return status, nil
}

// Fitted has parts of length one, the most used first.
func (o *optimizer[T]) Fitted(ctx context.Context) (*model.Autoencoder, error) {
	lengths, sizes := o.parts.ColumnSquares(), o.codes.ColumnSquares()
	if err := processes.Sum(o.run.Source.Processes, sizes); err != nil {
		return nil, err
	}
	floats.Mul(sizes, lengths)
	parts, order := kernel.Convert[float64](o.parts).Clone(), indices.Descending(sizes)
	for j := range parts.Rows {
		copy(parts.Row(j), indices.Pick(parts.Row(j), order))
	}
	parts.NormalizeColumns()
	a, err := o.run.Network(parts.Cols, flow.Weights[float64]{flow.Decoder: parts})
	if err != nil {
		return nil, err
	}
	return a.Standardized(ctx, o.run.Source, parts.Cols)
}

func (o *optimizer[T]) Save(f *safetensors.File) {
	safetensors.PutMatrix(f, "codes", o.codes)
	safetensors.PutMatrix(f, "parts", o.parts)
	safetensors.PutMatrix(f, "ahead", o.ahead)
	safetensors.PutJSON(f, "hals", o.state)
}
