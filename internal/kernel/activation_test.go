package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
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
