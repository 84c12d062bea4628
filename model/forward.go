package model

import (
	"cmp"
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/measure"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/weigh"
	"github.com/lowrank-go/lowrank/model/graph"
)

// serving makes a source of a prepared matrix: batch.Known, or batch.Unmeasured where codes are all that is needed.
type serving func(*data.Prepared) (*batch.Source, error)

// on gives use the rows of x, aligned and weighted.
func on[R any](ctx context.Context, a *Autoencoder, x mat.Matrix, serve serving, use func(context.Context, *batch.Source) (R, error)) (result R, err error) {
	if s, served := x.(*batch.Source); served {
		if err := a.check(); err != nil {
			return result, err
		}
		return use(ctx, s)
	}
	p, err := a.Prepare(x)
	if err != nil {
		return result, err
	}
	defer p.Close()
	s, err := serve(p)
	loss := a.Form().Loss
	if err = cmp.Or(err, batch.CheckValues(p.Weighted, loss.Name, loss.Check)); err != nil {
		return result, err
	}
	return use(ctx, s)
}

// outer returns the outer layers of a stacked network. If they are one matrix, that saves a product.
func (a *Autoencoder) outer() measure.Weights {
	encoder, decoder := a.Weights[flow.Encoder], a.Weights[flow.Decoder]
	w := measure.Projection(kernel.FromGonum(encoder).Contiguous())
	if decoder != nil && decoder != encoder {
		w.Basis = kernel.FromGonum(decoder).Contiguous()
	}
	return w
}

// objective is the network under its loss, with any link after its output.
func (a *Autoencoder) objective(link func(*graph.Graph, *gorgonia.Node) *gorgonia.Node) flow.Objective {
	network, loss := a.held.Graph(a.Scaling), a.Form().Loss
	decode := network.Decode
	if link != nil {
		decode = func(g *graph.Graph, codes *gorgonia.Node) *gorgonia.Node { return link(g, network.Decode(g, codes)) }
	}
	o := flow.NewObjective(network.Encode, decode, loss.Graph, 0)
	o.Input = loss.Input
	return o
}

// output runs the network up to its output, and prediction on through the loss's link. Both leave out the direct term.
func (a *Autoencoder) output() (measure.Network, error)     { return a.forward(nil) }
func (a *Autoencoder) prediction() (measure.Network, error) { return a.forward(a.Form().Loss.Link) }

func (a *Autoencoder) forward(link func(*graph.Graph, *gorgonia.Node) *gorgonia.Node) (measure.Network, error) {
	form := a.Form()
	switch {
	case a.solved != nil:
		return *a.solved, nil
	case form.Activation == solvedCodes:
		return measure.NewNonnegative(kernel.FromGonum(a.Weights[flow.Decoder]).Contiguous()), nil
	case form.Linear && form.TwoMatrices && !form.Linked: // two products need no graph
		return a.outer(), nil
	}
	forward, err := flow.NewForward(a.objective(link), a.columns, a.rank, flow.FromGonum(a.Weights))
	if err != nil || form.Code.Active == 0 {
		return forward, err
	}
	return a.sparseForward(forward)
}

// checkWeights reports a definition that asks for other weights than the network has.
func (a *Autoencoder) checkWeights() error {
	network, weights := a.held.Graph(a.Scaling), flow.FromGonum(a.Weights)
	outline, err := flow.NewObjective(network.Encode, network.Decode, graph.SquaredError, 0).Outline(2, a.columns, a.rank)
	for _, spec := range outline.Weights {
		if w := weights[spec.Name]; w.Rows != spec.Rows || w.Cols != spec.Cols {
			return fault.Settingf("there are no weights %q of %d x %d", spec.Name, spec.Rows, spec.Cols)
		}
	}
	return err
}

// Encode returns the codes of the rows of x, rows x rank. x is not weighted: Encode does that. A row with unknown cells gets
// its code from the known ones, and one with none of those has NaN.
func (a *Autoencoder) Encode(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	return on(ctx, a, x, batch.Unmeasured, func(ctx context.Context, s *batch.Source) (*mat.Dense, error) {
		codes, err := a.encode(ctx, s)
		if err != nil {
			return nil, err
		}
		blank(codes, codeless(s.Given))
		return kernel.ToGonum(codes.ColRange(0, a.rank).Contiguous()), nil
	})
}

// encode returns the codes of this process's rows. A solved network has the row's bias as one more unit.
func (a *Autoencoder) encode(ctx context.Context, s *batch.Source) (all linalg.Matrix, err error) {
	forward, err := a.output()
	if err == nil {
		err = memory.Check(fmt.Sprintf("the codes of %d rows", s.Rows), 8*float64(s.Rows)*float64(a.rank))
	}
	if err != nil {
		return all, err
	}
	err = measure.EachCodes(ctx, s, forward, func(first int, _ *batch.Batch[float64], codes linalg.Matrix) error {
		if !kernel.Finite(codes.Data) {
			return errNotFinite
		}
		if first == 0 {
			all = kernel.NewDense[float64](s.Rows, codes.Cols)
		}
		all.RowRange(first, first+codes.Rows).CopyFrom(codes)
		return nil
	})
	return all, err
}

var errNotFinite = fault.Mark(data.ErrValues, measure.ErrNotFinite)

// Decode returns the network's prediction for those codes, rows x rank, in the units of Reconstruct. What belongs
// to a row and not to its code is left out: its divisor under a row power, its bias under the observed loss, and the Direct term.
func (a *Autoencoder) Decode(ctx context.Context, codes *mat.Dense) (*mat.Dense, error) {
	if err := a.check(); err != nil {
		return nil, err
	}
	if units(codes) != a.rank {
		return nil, fault.Errorf(data.ErrMismatch, "the model has %d units and the codes %d", a.rank, units(codes))
	}
	known := kernel.FromGonum(codes).Clone()
	var without []int
	for i := range known.Rows {
		if floats.HasNaN(known.Row(i)) {
			without = append(without, i)
			clear(known.Row(i))
		}
	}
	out, err := a.decode(ctx, known, nil)
	if err == nil {
		blank(kernel.FromGonum(out), without)
	}
	return out, err
}

// decode adds any direct term if it has the weighted rows that the codes came from.
func (a *Autoencoder) decode(ctx context.Context, codes linalg.Matrix, weighted *data.Matrix) (*mat.Dense, error) {
	forward, err := a.prediction()
	if err == nil {
		err = memory.Check(fmt.Sprintf("a dense %d x %d reconstruction", codes.Rows, a.columns), 8*float64(codes.Rows)*float64(a.columns))
	}
	if err != nil {
		return nil, err
	}
	out := kernel.NewDense[float64](codes.Rows, a.columns)
	err = measure.EachOutput(ctx, memory.Budget{}, forward, codes, a.columns, func(first int, block linalg.Matrix) {
		out.RowRange(first, first+block.Rows).CopyFrom(block)
	})
	if err == nil && !kernel.Finite(out.Data) {
		err = errNotFinite
	}
	if err == nil && a.Direct != nil && weighted != nil {
		direct := a.direct()
		err = weighted.EachRow(func(i int, columns []int32, values []float64) { direct.add(out.Row(i), columns, values) })
	}
	if err != nil {
		return nil, err
	}
	for i := 0; a.Transform.Mean != nil && i < out.Rows; i++ {
		floats.Add(out.Row(i), a.Transform.Mean)
	}
	if a.Transform.ColumnDivisors != nil {
		out.ScaleColumns(a.Transform.ColumnDivisors)
	}
	return kernel.ToGonum(out), nil
}

// Reconstruct returns the network's prediction of the rows of x: its output through the loss's link, with any
// mean added back and any scale and powers undone. It is in weighted units, and dense.
func (a *Autoencoder) Reconstruct(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	p, err := a.Prepare(x)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	codes, err := on(ctx, a, p, batch.Unmeasured, a.encode)
	if err != nil {
		return nil, err
	}
	out, err := a.decode(ctx, codes, p.Weighted)
	if err != nil {
		return nil, err
	}
	blank(kernel.FromGonum(out), codeless(p.Matrix))
	if a.Transform.RowPower == 0 {
		return out, nil
	}
	return out, p.EachRow(func(i int, _ []int32, values []float64) {
		floats.Scale(weigh.By(a.Transform).RowDivisor(values), out.RawRowView(i))
	})
}
