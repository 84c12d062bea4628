package train

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/holdout"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/model"
)

// fitQuietRows is fitValidated, for a sparse code without any loud rows. The result is described on all rows.
func (j *job) fitQuietRows(ctx context.Context, rank int) (*model.Autoencoder, error) {
	if p := draft(&j.settings); !p.Sparse() || !p.Form.Quadratic || j.resumesOld {
		return j.fitValidated(ctx, rank)
	}
	places, notice, err := holdout.Quiet(j.source.Matrix)
	if err != nil {
		return nil, err
	}
	if notice == "" {
		return j.fitValidated(ctx, rank)
	}
	if j.settings.OnNotice != nil {
		j.settings.OnNotice(notice + "training; they still count in its error")
	}
	quiet, err := j.centeredOn(places)
	if err != nil {
		return nil, err
	}
	fitted, err := quiet.fitValidated(ctx, rank)
	if err != nil {
		return nil, err
	}
	shift := kernel.NewDense[float64](1, j.source.Cols)
	if j.transform.Mean != nil {
		floats.SubTo(shift.Data, j.transform.Mean, quiet.transform.Mean)
	}
	weights := flow.FromGonum(fitted.Weights)
	shiftBiases(weights, shift, fitted.Scaling.Unit)
	fitted.Weights, fitted.Transform = flow.ToGonum(weights), j.transform
	return j.describedOnAllRows(context.WithoutCancel(ctx), fitted)
}

// centeredOn returns the job of some rows, weighted as before. Any mean is theirs.
func (j *job) centeredOn(places []int) (_ *job, err error) {
	part := *j
	if part.prepared, err = j.prepared.Select(places); err != nil {
		return nil, err
	}
	part.prepared.Transform.Mean = nil
	centered, err := part.prepared.Centered()
	if err != nil {
		return nil, err
	}
	if j.transform.Mean != nil {
		part.prepared = centered
	}
	part.given, part.transform = part.prepared.Matrix, part.prepared.Transform
	if part.source, err = batch.NewSource(part.prepared); err != nil {
		return nil, err
	}
	if part.judged, err = batch.NewSource(centered); err != nil {
		return nil, err
	}
	return &part, part.source.CheckSignal()
}
