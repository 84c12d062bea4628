package experiments_test

import (
	"errors"
	"io"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/experiments/report"
	"github.com/lowrank-go/lowrank/internal/processes"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/train"
)

// runTogether also has the first process draw the report, by itself.
func runTogether(t *testing.T, g experiments.Grid, x mat.Matrix, cuts ...int) (first *experiments.Comparison) {
	OK(t, errors.Join(Processes(len(cuts)+1, func(p *processes.Communicator) error {
		c, err := g.Run(t.Context(), Share(p, x, 0, cuts...))
		if err != nil || !p.Leads() {
			return err
		}
		first = c
		return report.Comparison(t.Context(), io.Discard, c, report.Source{})
	})...))
	return first
}

func TestProcessesGiveTheVerdict(t *testing.T) {
	tall := Counts(Seeded(1), 150, 70, 12)
	for _, x := range []mat.Matrix{tall, tall.T()} {
		values, optimum := SingularValues(Centred(x)), 0.0
		for _, sigma := range values[6:] {
			optimum += sigma * sigma
		}
		for solver, cuts := range map[string][]int{"dense": {1, 50}, "krylov": {1, 1, 50}} {
			c := runTogether(t, experiments.Grid{Ranks: []int{6}, Solver: solver, Settings: train.Settings{Center: true}}, x, cuts...)
			r := c.Runs[0]
			if rows, columns := x.Dims(); !r.Equivalent || r.SVDSolver != solver || c.Matrix != (experiments.Shape{Rows: rows, Columns: columns, NonZeros: tall.NonZeros()}) {
				t.Fatalf("by %s, on %+v: %s", r.Solver, c.Matrix, c.Verdict())
			}
			Near(t, "the SVD's error", r.SVDError, optimum, 1e-11*optimum)
			Near(t, "the network's error", r.AutoencoderError, optimum, 1e-8*optimum)
		}
	}
}

func TestProcessesHoldOutRowsAndOutliveADivergence(t *testing.T) {
	x := Counts(Seeded(1), 150, 70, 12)
	divergent := func(s *train.Settings) { s.Optimizer, s.LearningRate = train.SGD, 1e6 }
	axes := []experiments.Axis{{divergent, func(*train.Settings) {}}}
	c := runTogether(t, experiments.Grid{Ranks: []int{6}, Holdout: 0.2, Axes: axes}, x, 1, 1, 50)
	r := c.Runs[1]
	if !c.Runs[0].Diverged() || !r.Equivalent || r.HeldOut.Rows != 30 || c.Matrix.Rows != 120 {
		t.Fatalf("%+v, %+v: %s", c.Matrix, r.HeldOut, c.Verdict())
	}
	Near(t, "both parts' squared norm", r.SquaredNorm+r.HeldOut.SquaredNorm, mat.Norm(x, 2)*mat.Norm(x, 2), 1e-7)
}
