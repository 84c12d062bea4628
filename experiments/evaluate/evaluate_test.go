package evaluate

import (
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/kernel"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/model"
)

type row = []float64

func TestAnglesAreAccurateAtBothEnds(t *testing.T) {
	between := func(a, b *mat.Dense) []float64 {
		return angles(kernel.FromGonum(a).Transposed(), kernel.FromGonum(b).Transposed())
	}
	Near(t, "tiny angle", between(Vector(1, 0), Vector(1, 1e-9))[0], 1e-9, 1e-18)
	Near(t, "nearly right angle", between(Vector(1, 0), Vector(1e-9, 1))[0], math.Pi/2-1e-9, 1e-15)
	a := Rows(row{1, 0, 0, 0}, row{0, 1, 0, 0})
	b := Rows(row{math.Cos(1), 0, math.Sin(1), 0}, row{0, -math.Cos(0.25), 0, math.Sin(0.25)})
	Same(t, "angles", Vector(between(a, b)...), Vector(0.25, 1), 1e-12)
}

func projection(decoder *mat.Dense) *model.Autoencoder {
	rank, columns := decoder.Dims()
	network := Must(model.New(model.Recipe{}, columns, rank, map[string]*mat.Dense{"encoder": mat.DenseCopyOf(decoder.T())}))
	network.SingularValues = make([]float64, rank)
	return network
}

func TestMeasuresOfNetworksMadeByHand(t *testing.T) {
	x, half := mat.NewDiagDense(3, row{3, 2, 1}), math.Sqrt(0.5)

	mixed := Must(Compare(t.Context(), x, projection(Rows(row{half, half, 0}, row{half, -half, 0}))))
	Same(t, "mixed axes", Vector(mixed.AutoencoderError, mixed.SVDError, mixed.SubspaceDistance, mixed.AxisDistance), Vector(1, 1, 0, 0.5), 1e-12)

	tilted := Must(Compare(t.Context(), x, projection(Rows(row{1, 0, 0}, row{0, math.Sqrt(0.75), 0.5}))))
	Same(t, "tilted", Vector(tilted.AutoencoderError, tilted.ExcessError, tilted.MaxAngleDegrees, tilted.SubspaceDistance), Vector(1.75, 0.75, 30, 0.125), 1e-12)
	if !mixed.Equivalent || tilted.Equivalent || mixed.SVDSolver != "dense" {
		t.Fatalf("%+v\n%+v", mixed, tilted)
	}
}

func TestTheAngleDecidesUnlessValuesTie(t *testing.T) {
	turned := projection(Vector(math.Cos(0.01), math.Sin(0.01)))
	for second, want := range map[float64]bool{0.9999: false, 1: true} {
		r := Must(Compare(t.Context(), mat.NewDiagDense(2, row{1, second}), turned))
		if r.ExcessError > MaxExcess || r.Equivalent != want || r.SubspaceUnique == want {
			t.Fatalf("second value %g: %+v", second, r)
		}
	}
}

func TestExcessIsUndefinedWhereTheSVDIsExact(t *testing.T) {
	x := Rows(row{3, 4}, row{6, 8})
	for direction, want := range map[[2]float64]bool{{0.6, 0.8}: true, {0.8, 0.6}: false} {
		if r := Must(Compare(t.Context(), x, projection(Vector(direction[:]...)))); !math.IsNaN(r.ExcessError) || r.Equivalent != want {
			t.Fatalf("%v: %+v", direction, r)
		}
	}
}

func TestADominantValueMakesNoTie(t *testing.T) {
	x := mat.NewDiagDense(4, row{1e15, 3, 2, 1})
	r := Must(Compare(t.Context(), x, projection(Rows(row{1, 0, 0, 0}, row{0, 0, 1, 0}))))
	if Near(t, "angle", r.MaxAngleDegrees, 90, 1e-9); r.Equivalent || r.Undecided || !r.SubspaceUnique {
		t.Fatalf("%+v", r)
	}
}

func TestWhatRoundingHidesIsUnknown(t *testing.T) {
	rng := Seeded(1)
	x := Cells(40, 30, func(i, _ int) float64 { return rng.NormFloat64() * (1 + 1e18*Indicator(i == 0)) })
	baseline := Must(NewBaseline(t.Context(), x, data.Transform{}, 1, ""))
	r := Must(baseline.Compare(t.Context(), Must(baseline.Network(1, 0))))
	if !math.IsNaN(r.SVDError) || !math.IsNaN(r.AutoencoderError) || !math.IsNaN(r.ExcessError) || r.Equivalent || !r.Undecided {
		t.Fatalf("%+v", r)
	}
}

func TestBeatingTheSVDIsAFaultOfOurs(t *testing.T) {
	baseline := Must(NewBaseline(t.Context(), mat.NewDiagDense(3, row{3, 2, 1}), data.Transform{}, 1, ""))
	baseline.exact.Error.Value *= 1.001
	if _, err := baseline.Compare(t.Context(), projection(Vector(1, 0, 0))); !errors.Is(err, ErrImpossible) {
		t.Fatalf("got %v", err)
	}
}
