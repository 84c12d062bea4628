// Package denoising trains the linear network to predict each cell from the others of its row.
//
// With B = C W' and B° the same with a diagonal of zeros, the loss is
//
//	|M - M B°|² + |√L B°|²,  L = diag(p g + λ mean(g)),
//
// where g has the columns' squared norms and p = dropout / (1 - dropout). This is the emphasised
// denoising of Steck, "Autoencoders that don't overfit towards the identity" (2020).
//
// An epoch alternates between the layers, and needs no rate: the decoder W has a closed form, and the
// encoder C takes a few conjugate-gradient steps. Z = M'M + L is only ever applied, batch by batch.
// After the last epoch a sparse, direct term may be added; see directFit.
package denoising

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/safetensors"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

const batchSize, steps = 1 << 14, 3

// Trainer stops at a tolerance of an epoch's gain, as a share of all that the network explains.
var Trainer = stage.Trainer{
	Name: "alternating", Subject: "the denoising loss", Epochs: 40, Tolerance: 1e-3,
	Needs:  stage.Needs{Linear: true},
	Takes:  stage.Takes{Epochs: true, Checkpoint: true, Denoising: true},
	Stages: map[string]stage.Opener{"alternating": open},
}

type optimizer[T kernel.Float] struct {
	run   *stage.Run
	set   *batch.Set[T]
	scale float64 // of the batches
	// squares is g, penalties L's diagonal, and diagonal Z's.
	squares, penalties, diagonal []float64

	encoder, basis kernel.Dense[T] // C and W
	image          kernel.Dense[T] // Z C, and in the encoder's steps Z times their direction
	curvatures     []float64       // the diagonal of W'W, which has nothing beside it
	// The rest is room for the encoder's steps.
	residual, direction, bent, spare, codes kernel.Dense[T]

	loss, lastLoss float64
}

func open(ctx context.Context, r *stage.Run, saved *safetensors.File) (stage.Optimizer, error) {
	if s := r.Source; (s.Entries+s.Cols*r.Plan.Rank)*r.Plan.Rank < 1<<21 || r.Plan.Tolerance < 1e-6 {
		return start[float64](ctx, r, saved)
	}
	return start[float32](ctx, r, saved)
}

func start[T kernel.Float](ctx context.Context, r *stage.Run, saved *safetensors.File) (stage.Optimizer, error) {
	o, err := newOptimizer[T](ctx, r)
	if err != nil {
		return nil, err
	}
	if saved != nil {
		err = o.restore(saved)
	} else if err = o.initialize(ctx); err == nil {
		err = o.solveDecoder(ctx)
	}
	if err != nil {
		o.Close()
		return nil, err
	}
	return o, nil
}

func newOptimizer[T kernel.Float](ctx context.Context, r *stage.Run) (*optimizer[T], error) {
	s, rank, size := r.Source, r.Plan.Rank, kernel.SizeOf[T]()
	rows, err := r.BatchSize(batchSize*s.Processes.Size(),
		r.Need(size, float64(rank)*(float64(s.Cols)*float64(7*size+8*5)+8*8*float64(rank)), float64(rank*size)))
	if err != nil {
		return nil, err
	}
	if err := checkDirect(r, size); err != nil {
		return nil, err
	}
	o := &optimizer[T]{run: r, scale: s.UnitScale()}
	if o.set, err = batch.NewSet[T](ctx, s, rows, o.scale, r.Random(stage.DealingStream)); err != nil {
		return nil, err
	}
	dropout, weight := r.Plan.DropoutShare(), *r.Plan.Penalty
	for _, squares := range s.ColumnNorms {
		squares *= o.scale * o.scale
		penalty := dropout/(1-dropout)*squares + weight*s.Norm*o.scale*o.scale/float64(s.Cols)
		o.squares = append(o.squares, squares)
		o.penalties = append(o.penalties, penalty)
		o.diagonal = append(o.diagonal, squares+penalty)
	}
	for _, m := range []*kernel.Dense[T]{&o.encoder, &o.basis, &o.image, &o.residual, &o.direction, &o.bent, &o.spare} {
		*m = kernel.NewDense[T](s.Cols, rank)
	}
	o.codes = kernel.NewDense[T](o.set.Size, rank)
	return o, nil
}

// initialize gives the units that have no start a few turns of M'M over Z's diagonal, from random weights.
func (o *optimizer[T]) initialize(ctx context.Context) error {
	const turns = 3
	given := o.run.Start[flow.Encoder]
	known := min(given.Cols, o.encoder.Cols)
	o.encoder.CopyFrom(linalg.Uniform[T](o.encoder.Rows, o.encoder.Cols, o.run.Random(stage.WeightStream)))
	o.eachRow(func(j int) { scale(o.encoder.Row(j), math.Sqrt(o.over(j))) })
	for turn := 0; turn < turns && known < o.encoder.Cols && o.encoder.Cols < o.encoder.Rows; turn++ {
		if err := o.gram(ctx, o.image, o.encoder); err != nil {
			return err
		}
		whitening, _ := linalg.Whiten(kernel.Cross(o.encoder, o.image))
		o.eachRow(func(j int) { scale(o.image.Row(j), o.over(j)) })
		kernel.Gemm(o.encoder, 1, o.image, kernel.Convert[T](whitening), 0)
	}
	for u, squares := range given.ColumnSquares()[:known] {
		if squares > 0 {
			kernel.ConvertInto(o.encoder.ColRange(u, u+1), given.ColRange(u, u+1))
		}
	}
	return nil
}

// over is one over Z's diagonal, or 0 for a column that nothing bears on.
func (o *optimizer[T]) over(j int) float64 {
	if o.squares[j] == 0 {
		return 0
	}
	return 1 / o.diagonal[j]
}

func scale[T kernel.Float](row []T, factor float64) {
	for u := range row {
		row[u] *= T(factor)
	}
}

func (o *optimizer[T]) eachRow(visit func(j int)) {
	o.encoder.EachRange(func(from, to int) {
		for j := from; j < to; j++ {
			visit(j)
		}
	})
}

// gram sets dst = M'M w.
func (o *optimizer[T]) gram(ctx context.Context, dst, w kernel.Dense[T]) error {
	dst.Zero()
	return o.addGram(ctx, dst, w)
}

// apply sets dst = Z w.
func (o *optimizer[T]) apply(ctx context.Context, dst, w kernel.Dense[T]) error {
	o.eachRow(func(j int) {
		clear(dst.Row(j))
		kernel.Axpy(dst.Row(j), T(o.penalties[j]), w.Row(j), dst.Row(j))
	})
	return o.addGram(ctx, dst, w)
}

func (o *optimizer[T]) addGram(ctx context.Context, dst, w kernel.Dense[T]) error {
	return o.set.Sum(ctx, dst, func(_ int, x *batch.Batch[T]) {
		codes := o.codes.RowRange(0, x.Rows)
		x.Mul(codes, w)
		x.AddTransposed(dst, codes)
	})
}

// Batches is one, since each product needs the sum over all batches.
func (o *optimizer[T]) Batches() int { return 1 }

// Close also lets go of the room for the steps, which is more than Fitted needs.
func (o *optimizer[T]) Close() {
	o.set.Close()
	for _, m := range []*kernel.Dense[T]{&o.residual, &o.direction, &o.bent, &o.spare, &o.codes} {
		*m = kernel.Dense[T]{}
	}
}

// Step ends with the decoder, which is then the best for the encoder.
func (o *optimizer[T]) Step(ctx context.Context, _, _ int) error {
	if err := o.improveEncoder(ctx); err != nil {
		return err
	}
	return o.solveDecoder(ctx)
}

func (o *optimizer[T]) EndEpoch(context.Context, int) (stage.Status, error) {
	if !kernel.Finite([]float64{o.loss}) {
		return stage.Status{}, stage.ErrDiverged
	}
	s := stage.Status{Loss: o.loss / (o.scale * o.scale), EpochsLeft: 3}
	if o.lastLoss != 0 && o.lastLoss-o.loss <= o.run.Plan.Tolerance*(floats.Sum(o.squares)-o.loss) {
		s.Stop, s.EpochsLeft = model.Stalled, 0
	}
	o.lastLoss = o.loss
	return s, nil
}

func (o *optimizer[T]) Fitted(ctx context.Context) (*model.Autoencoder, error) {
	basis, direct, err := o.fitDirect()
	if err != nil {
		return nil, err
	}
	a, err := o.run.Network(basis.Cols, flow.Weights[float64]{flow.Encoder: kernel.Convert[float64](o.encoder), flow.Decoder: basis})
	if err == nil && direct != nil {
		a.Direct, err = data.New(data.Block{
			Rows: basis.Rows, Columns: basis.Rows, Start: direct.Start, Index: direct.Index, Values: direct.Values,
		})
	}
	if err != nil {
		return nil, err
	}
	return a.Standardized(ctx, o.run.Source, basis.Cols)
}

func (o *optimizer[T]) Save(f *safetensors.File) {
	safetensors.PutMatrix(f, "encoder", o.encoder)
	safetensors.PutMatrix(f, "basis", o.basis)
	safetensors.PutMatrix(f, "image", o.image)
	safetensors.PutVector(f, "curvatures", o.curvatures)
	safetensors.PutJSON(f, "last_loss", o.lastLoss)
}

func (o *optimizer[T]) restore(f *safetensors.File) error {
	o.curvatures = safetensors.GetVector(f, "curvatures")
	safetensors.GetJSON(f, "last_loss", &o.lastLoss)
	return stage.Intact(f, len(o.curvatures) == o.basis.Cols &&
		stage.Restore(f, "encoder", o.encoder) && stage.Restore(f, "basis", o.basis) && stage.Restore(f, "image", o.image))
}
