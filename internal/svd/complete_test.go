package svd

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/measure"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
)

func operatorFor(t *testing.T, x mat.Matrix, rank int) *operator {
	source, _, err := batch.Prepare(Stored(x, 0), data.Preparation{})
	OK(t, err)
	op := Must(newOperator(t.Context(), source, rank, 0))
	t.Cleanup(op.batches.Close)
	return op
}

func TestRoughResultsAreInStandardFormOnBothSides(t *testing.T) {
	tall := mat.DenseCopyOf(Counts(Seeded(1), 700, 400, 12))
	for _, x := range []mat.Matrix{tall, tall.T()} {
		r := decompose(t, Stored(x, 0), false, 12, Options{Solver: Krylov, Tolerance: 1e-2})
		var codes, codeGram, rebuilt mat.Dense
		codes.Mul(x, kernel.ToGonum(r.Basis))
		codeGram.Mul(codes.T(), &codes)
		rebuilt.Mul(&codes, kernel.ToGonum(r.Basis).T())
		Same(t, "the codes' Gram matrix", &codeGram, Cells(12, 12, func(i, j int) float64 { return Indicator(i == j) * r.SingularValues[i] * r.SingularValues[i] }), 1e-11)
		Near(t, "error", r.Error.Value/SquaredDistance(x, &rebuilt), 1, 1e-12)
	}
}

func TestRitzVectorsOfTheRowsTurnIntoAlignedAxes(t *testing.T) {
	const rank = 6
	x := Random(Seeded(2), 40, 70, 0.3)
	op, m := operatorFor(t, x, rank), kernel.FromGonum(x)
	span := measure.Orthonormal(linalg.Uniform[float64](40, rank, Seeded(3))) // far from converged
	values, axes := linalg.Eigen(kernel.Gram(kernel.Cross(m, span)), rank)
	left := kernel.Mul(span, axes)
	right := kernel.Cross(m, left)
	leftover := kernel.Mul(m, right)
	linalg.ProjectOut(leftover, left)
	identity := kernel.FromGonum(Cells(rank, rank, func(i, j int) float64 { return Indicator(i == j) }))
	turned := kernel.Mul(right, newRitz(values, identity, kernel.Gram(leftover)).turnAcross(rank))
	if Must(op.probe(t.Context(), turned)).alignedValues(1) == nil {
		t.Error("the turned vectors are not aligned")
	}
	if Must(op.probe(t.Context(), measure.Orthonormal(right))).alignedValues(1) != nil {
		t.Error("vectors that are only orthonormal passed as aligned")
	}
}

func TestASolverIsNotTakenAtItsWordThatItsAxesAreAligned(t *testing.T) {
	x := WithSpectrum(Seeded(1), 30, 6, []float64{6, 5, 4, 3, 2, 1})
	op, right := operatorFor(t, x, 2), decompose(t, Stored(x, 0), false, 2, Options{})
	for name, turn := range map[string]*mat.Dense{
		"mixed":   Rows([]float64{0.8, 0.6}, []float64{-0.6, 0.8}),
		"swapped": Rows([]float64{0, 1}, []float64{1, 0}),
		"longer":  Rows([]float64{1, 0}, []float64{0, 1.001}),
	} {
		r := Must(op.complete(t.Context(), kernel.Mul(right.Basis, kernel.FromGonum(turn)), name, true))
		Same(t, name, kernel.ToGonum(r.Basis), kernel.ToGonum(right.Basis), 1e-12)
	}
}
