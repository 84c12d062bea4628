package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
)

func TestActivationsInAssemblyAndInGo(t *testing.T) {
	x := []float32{0, float32(math.Copysign(0, -1)), 1e30, -1e30, 1e-30}
	for v := float32(-25); v < 25; v += 0.0137 {
		x = append(x, v)
	}
	values := slices.Repeat([]float32{-3}, len(x))
	everySet(t, func(t *testing.T) {
		shares, kept := make([]float32, len(x)), make([]float32, len(x))
		Logistic(shares, 2, x)
		WherePositive(kept, x, values)
		for i, v := range x {
			if want := 1 / (1 + math.Exp(-2*float64(v))); !(math.Abs(float64(shares[i])-want) <= 2e-6*want+4e-9) || (kept[i] == -3) != (v > 0) || v <= 0 && kept[i] != 0 {
				t.Fatalf("%g gave %g and %g, want %g", v, shares[i], kept[i], want)
			}
		}
	})
}

func TestWideTilesGiveTheSameBits(t *testing.T) {
	if len(supported()) < 2 {
		t.Skip("this CPU has no AVX-512")
	}
	t.Run("float32", wideTilesAgree[float32])
	t.Run("float64", wideTilesAgree[float64])
}

func wideTilesAgree[T Float](t *testing.T) {
	defer using(cpu)()
	rng := rand.New(rand.NewPCG(1, 2))
	random := func(rows, cols int) Dense[T] {
		d := NewDense[T](rows, cols)
		for i := range d.Data {
			d.Data[i] = T(rng.NormFloat64())
		}
		return d
	}
	for _, cols := range []int{16, 33, 64, 119, 300} {
		a, b, start := random(25, 270), random(270, cols), random(25, cols)
		var results [2][]T
		for i := range results {
			cpu = supported()[i]
			c := start.Clone()
			Gemm(c, 0.5, a, b, Accumulate)
			results[i] = append(c.Data, Convert[T](Gram(b)).Data...)
		}
		if !slices.Equal(results[0], results[1]) {
			t.Errorf("%d columns differ", cols)
		}
	}
}

func TestExponentials(t *testing.T) {
	var single []float32
	var double []float64
	for v := -760.0; v < 3; v += 0.377 {
		single, double = append(single, float32(v/50)), append(double, v)
	}
	slices.Reverse(single[100:])
	everySet(t, func(t *testing.T) {
		checkExponential(t, single, 3e-6)
		checkExponential(t, single[:37], 3e-6)
		checkExponential(t, double, 5e-16)
	})
}

func checkExponential[T Float](t *testing.T, x []T, tolerance float64) {
	got, total := make([]T, len(x)), 0.0
	shift, sum := Exponential(got, x)
	for i, v := range x {
		want := math.Exp(float64(v - slices.Max(x)))
		if !(math.Abs(float64(got[i])-want) <= tolerance*want) {
			t.Fatalf("exp(%g - %g) is %g, not %g", v, shift, want, got[i])
		}
		total += want
	}
	if !(math.Abs(sum/total-1) < 10*tolerance) {
		t.Errorf("the sum is %g, not %g", total, sum)
	}
}

// Small whole numbers make every result exact, and give many ties.
func TestFusedFormsOnEveryShape(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	whole := func(rows, cols int) Dense[float32] {
		d := NewDense[float32](rows, cols)
		for i := range d.Data {
			d.Data[i] = float32(rng.IntN(41) - 30)
		}
		return d
	}
	everySet(t, func(t *testing.T) {
		for _, shape := range [][2]int{{3, 5}, {8, 4}, {21, 70}, {512, 13}, {17, 1100}} {
			a := whole(shape[0], shape[1])
			turned, product, x, y := a.Transposed(), make([]float32, a.Cols), a.Row(0), a.Row(1)
			Product(product, 2, x, y, -3, a.Row(2))
			for j := range a.Cols {
				if product[j] != 2*x[j]*y[j]-3*a.Row(2)[j] {
					t.Fatalf("%v: a product of %g", shape, product[j])
				}
				for i := range a.Rows {
					if turned.Row(j)[i] != a.Row(i)[j] {
						t.Fatalf("%v: cell %d, %d is not transposed", shape, i, j)
					}
				}
			}
			picks := NewPicks[float32](a.Rows, 4)
			picks.TakeLargest(a, nil)
			for i := range a.Rows {
				units, values := picks.Row(i)
				for k, unit := range indices.Descending(a.Row(i))[:4] {
					if want := max(0, a.Row(i)[unit]); values[k] != want || want > 0 && int(units[k]) != unit {
						t.Fatalf("%v: row %d has the picks %v, %v", shape, i, units, values)
					}
				}
			}
		}
	})
}
