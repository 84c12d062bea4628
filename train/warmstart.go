package train

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/measure"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/descent"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// initIsTrained reports whether Init already is such a network, and needs no linear start.
func (r *run) initIsTrained() bool {
	init := r.Plan.Init
	switch {
	case init == nil:
		return false
	case len(r.Plan.Layers) > 0:
		return len(init.Training.Layers) > 0
	}
	return init.Form().Activation == r.Plan.Activation && init.Form().TwoMatrices && init.Rank() == r.Plan.Rank
}

// warmStart returns the weights of Init on the matrix's columns. New columns start small and
// random: at zero, those that only new rows have would get no gradient.
func (r *run) warmStart() (flow.Weights[float64], error) {
	init := r.settings.Init
	if init == nil {
		return nil, nil
	}
	if init.Rank() == 0 || init.Decoder == nil {
		return nil, fault.Settingf("the model to start from has no decoder")
	}
	places, err := r.placesIn(init)
	if err != nil {
		return nil, err
	}
	old, p, weights := init.Form(), &r.Plan, flow.FromGonum(init.Weights)
	if old.Partial != p.Form.Partial {
		return nil, fault.Settingf("a run and the model to start from must both have the observed loss, or neither")
	}
	trainsLayers := p.Scaling.Unit != 0 && (!p.LinearStart || r.initIsTrained())
	byName := p.Network != nil || trainsLayers
	alike := old.Activation == p.Activation || old.Linear
	// Another network's encoder means nothing here, but its decoder's span does.
	if spanOnly := old.TwoMatrices && !alike || !old.TwoMatrices && !byName; spanOnly {
		basis := kernel.FromGonum(init.Decoder).Transposed()
		if !p.Form.Partial {
			basis = measure.Orthonormal(basis.ColRange(0, min(basis.Rows, basis.Cols)))
		}
		weights = flow.Weights[float64]{flow.Encoder: basis, flow.Decoder: basis}
	}
	if byName {
		_, columns := init.Decoder.Dims()
		weights, err = r.ownStart(weights, columns, places)
		if err == nil && init.Scaling.Unit != 0 && p.Scaling.Unit != 0 {
			r.recenter(weights, places)
		}
		return weights, err
	}
	for name, w := range weights {
		weights[name] = r.pickRows(w, places)
	}
	return weights, nil
}

// recenter moves the outer biases by the difference of the run's mean from that of Init, so that the
// network gives the same output.
func (r *run) recenter(weights flow.Weights[float64], places []int) {
	shift := kernel.NewDense[float64](1, len(places))
	copy(shift.Data, r.transform.Mean)
	for j, place := range places {
		if before := r.settings.Init.Transform.Mean; place >= 0 && before != nil {
			shift.Data[j] -= before[place]
		}
	}
	shiftBiases(weights, shift, r.Plan.Scaling.Unit)
}

// shiftBiases suits a network to rows from which a mean that is larger by the shift has been taken.
func shiftBiases(weights flow.Weights[float64], shift linalg.Matrix, unit float64) {
	floats.Scale(1/unit, shift.Data)
	in, out := flow.Bias(flow.Encoder), flow.Bias(flow.Decoder)
	if weights[in].Rows == 0 || weights[out].Rows == 0 {
		return
	}
	weights[in], weights[out] = weights[in].Clone(), weights[out].Clone()
	kernel.Gemm(weights[in], 1, shift, weights[flow.Encoder], kernel.Accumulate)
	floats.Sub(weights[out].Data, shift.Data)
}

// placesIn returns where the model has each column of the matrix, or -1.
func (r *run) placesIn(init *model.Autoencoder) ([]int, error) {
	_, known := init.Decoder.Dims()
	_, labels := r.Source.Matrix.Labels()
	places := indices.Find(indices.Range(0, known), indices.Range(0, r.Source.Cols))
	switch {
	case labels != nil && init.ColumnLabels != nil && !slices.Equal(labels, init.ColumnLabels):
		places = indices.Find(init.ColumnLabels, labels)
		if slices.Max(places) < 0 {
			return nil, fault.Errorf(data.ErrMismatch, "none of the matrix's columns (such as %q) is among those of the model to start from (such as %q)", labels[0], init.ColumnLabels[0])
		}
		r.noteLostColumns(init.ColumnLabels, labels)
	case known > r.Source.Cols:
		return nil, fault.Errorf(data.ErrMismatch, "the model to start from has %d columns and the matrix only %d, and they cannot be matched by label", known, r.Source.Cols)
	case known < r.Source.Cols:
		r.Notice(fmt.Sprintf("with no labels to match by, the first %d of the %d columns are taken for those of the model to start from", known, r.Source.Cols))
	}
	return places, nil
}

func (r *run) noteLostColumns(had, has []string) {
	if lost := indices.Lacking(has, had); lost != nil {
		r.Notice(fmt.Sprintf("%d of the %d columns of the model to start from, such as %q, are not in the matrix, "+
			"and the new model loses them; to keep them, give the old rows too, as one more input", len(lost), len(had), lost[0]))
	}
}

// ownStart picks the weights that a network with named ones has too. A side of a matrix stands for the
// columns if it grows when they do.
func (r *run) ownStart(given flow.Weights[float64], columns int, places []int) (flow.Weights[float64], error) {
	then, err := descent.Outline(&r.Run, columns, r.Plan.Rank)
	if err != nil {
		return nil, err
	}
	now, err := descent.Outline(&r.Run, r.Source.Cols, r.Plan.Rank)
	if err != nil {
		return nil, err
	}
	wider := now
	if columns == r.Source.Cols && !slices.Equal(places, indices.Range(0, columns)) {
		if wider, err = descent.Outline(&r.Run, columns+1, r.Plan.Rank); err != nil {
			return nil, err
		}
	}
	weights := flow.Weights[float64]{}
	for i, spec := range then.Weights[:min(len(then.Weights), len(now.Weights), len(wider.Weights))] {
		w, found := given[spec.Name]
		if !found {
			continue
		}
		fits := w.Rows == spec.Rows && w.Cols == spec.Cols
		grown := wider.Weights[i]
		if grown.Rows != spec.Rows && spec.Rows != columns || grown.Cols != spec.Cols && spec.Cols != columns {
			return nil, fault.Errorf(data.ErrMismatch, "the weights %q follow the columns in a way that cannot be matched; give the matrix the columns of the model to start from, in its order", spec.Name)
		}
		if fits && w.Rows == columns && wider.Weights[i].Rows != columns {
			w = r.pickRows(w, places)
		}
		if fits && w.Cols == columns && wider.Weights[i].Cols != columns {
			w = r.pickRows(w.Transposed(), places).Transposed()
		}
		if want := now.Weights[i]; !fits || want.Name != spec.Name || w.Rows != want.Rows || w.Cols != want.Cols {
			return nil, fault.Errorf(data.ErrMismatch, "the weights %q of the model to start from do not have the shape that the network asks for", spec.Name)
		}
		weights[spec.Name] = w
	}
	if len(weights) == 0 {
		return nil, fault.Errorf(data.ErrMismatch, "the network has no weights named as in the model to start from: %q", slices.Sorted(maps.Keys(given)))
	}
	return weights, nil
}

func (r *run) pickRows(w linalg.Matrix, places []int) linalg.Matrix {
	out := linalg.Uniform[float64](len(places), w.Cols, r.Random(stage.NewColumnStream))
	floats.Scale(0.1/math.Sqrt(float64(len(places))), out.Data)
	for i, place := range places {
		if place >= 0 {
			copy(out.Row(i), w.Row(place))
		}
	}
	return out
}
