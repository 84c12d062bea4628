// Package loss has the type of all losses, and the built-in ones.
package loss

import (
	"cmp"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/model/graph"
)

// Loss is a built-in loss or a program's own.
type Loss struct {
	graph.LossDefinition
	// Solver names the optimiser of a loss that has one of its own, and no graph.
	Solver string

	// Quadratic marks the squared error of the output: its optimum for the linear network is the SVD, at any scale.
	Quadratic bool
	// Partial marks a loss of the stored cells alone.
	Partial bool
	// LeaveOneOut marks a loss that predicts each cell from the others of its row.
	LeaveOneOut bool

	// Shares marks a prediction that adds up to one, and stands for a row once it is multiplied by that row's total.
	Shares bool
	// Dropout and Epochs, if not zero, are the defaults of gradient descent.
	Dropout float64
	Epochs  int
	// Version is the first format version of a model file that can hold it.
	Version int
}

// BuiltIn has a line for each loss. The flag, its checks and the files follow from it.
var BuiltIn = map[string]*Loss{
	"squared":     Squared,
	"denoising":   denoising,
	"observed":    observed,
	"bernoulli":   bernoulli,
	"multinomial": multinomial,
}

// Custom is the name of a program's own part, unless it gives another.
const Custom = "custom"

// Own wraps a program's definition. A file can do without it unless it changes the input or the output.
func Own(definition graph.LossDefinition) *Loss {
	l := &Loss{LossDefinition: definition}
	l.Name = cmp.Or(l.Name, Custom)
	if !l.Plain() {
		l.Version = 3
	}
	return l
}

// Plain reports whether the network sees the row as it is, and its output is the prediction.
func (l *Loss) Plain() bool { return l.Input == nil && l.Link == nil }

// Squared is the sum of squared differences over all cells. Models record it by the empty name.
var Squared = &Loss{LossDefinition: graph.LossDefinition{Graph: graph.SquaredError, Measure: squares}, Quadratic: true}

var (
	denoising = &Loss{LossDefinition: graph.LossDefinition{Name: "denoising", Measure: squares},
		Solver: "denoising", LeaveOneOut: true, Version: 2}
	observed = &Loss{LossDefinition: graph.LossDefinition{Name: "observed", Measure: squares},
		Solver: "observed", Partial: true, Version: 2}
)

func squares(row, prediction []float64) {
	floats.Sub(prediction, row)
	floats.Mul(prediction, prediction)
}

// CheckValues names the first cell of a weighted matrix that the loss cannot take.
func (l *Loss) CheckValues(m *data.Matrix) (err error) {
	if l.Check == nil {
		return nil
	}
	rowLabels, columnLabels := m.Labels()
	failed := m.EachRow(func(i int, columns []int32, values []float64) {
		for p := 0; p < len(values) && err == nil; p++ {
			if cause := l.Check(values[p]); cause != nil {
				err = fault.Errorf(data.ErrValues, "row %s, column %s is %g, which the %s loss cannot take: %w",
					label.At(rowLabels, i), label.At(columnLabels, int(columns[p])), values[p], l.Name, cause)
			}
		}
	})
	return processes.Of(m).Agree(cmp.Or(failed, err))
}

// Smooth gives the columns' means of that many rows one more row, of their own mean, so that no column seems impossible.
func Smooth(means []float64, rows int) []float64 {
	floats.AddConst(stat.Mean(means, nil)/float64(rows), means)
	floats.Scale(float64(rows)/float64(rows+1), means)
	return means
}
