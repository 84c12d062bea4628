package kernel

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/lowrank-go/lowrank/internal/testkit"
)

// using switches to a set of routines until its result is called.
func using(set instructionSet) (restore func()) {
	was := cpu
	cpu = set
	return func() { cpu = was }
}

// everySet runs test with each kind of assembly that the CPU has, and without.
func everySet(t *testing.T, test func(*testing.T)) {
	t.Helper()
	for _, set := range append(supported(), plainGo) {
		restore := using(set)
		t.Run(set.name, test)
		restore()
	}
}

// random returns a view inside a larger matrix, so that strides and overruns show.
func random[T Float](rng *rand.Rand, rows, cols int) Dense[T] {
	d := NewDense[T](rows, cols+3)
	for i := range d.Data {
		d.Data[i] = T(rng.NormFloat64())
	}
	return d.ColRange(1, cols+1)
}

func randomSparse[T Float](rng *rand.Rand, rows, cols, perRow int) Sparse[T] {
	s := Sparse[T]{Start: []int{0}}
	for range rows {
		from := len(s.Index)
		for range rng.IntN(2*perRow + 1) {
			s.Index, s.Values = append(s.Index, rng.Int32N(int32(cols))), append(s.Values, T(rng.NormFloat64()))
		}
		slices.Sort(s.Index[from:])
		s.Start = append(s.Start, len(s.Index))
	}
	return s
}

func gonum[T Float](d Dense[T]) *mat.Dense { return ToGonum(Convert[float64](d)) }

func agree[T Float](t *rapid.T, got Dense[T], want mat.Matrix) {
	t.Helper()
	if !mat.EqualApprox(gonum(got), want, 2000*Epsilon[T]()) {
		t.Fatalf("got\n%.6g\nwant\n%.6g", mat.Formatted(gonum(got), mat.Excerpt(4)), mat.Formatted(want, mat.Excerpt(4)))
	}
}

var size = rapid.OneOf(rapid.IntRange(1, 40), rapid.IntRange(1, 40), rapid.IntRange(250, 280))

func checkGemm[T Float](t *rapid.T) {
	rng, form := testkit.Rand(t), Form(rapid.IntRange(0, 7).Draw(t, "form"))
	m, k, n := size.Draw(t, "m"), size.Draw(t, "k"), size.Draw(t, "n")
	a, b, dst := random[T](rng, m, k), random[T](rng, k, n), random[T](rng, m, n)
	alpha := rapid.SampledFrom([]float64{1, -0.5}).Draw(t, "alpha")
	var want mat.Dense
	want.Mul(gonum(a), gonum(b))
	if want.Scale(alpha, &want); form&Accumulate != 0 {
		want.Add(&want, gonum(dst))
	}
	if form&TransposeA != 0 {
		a = a.Transposed()
	}
	if form&TransposeB != 0 {
		b = b.Transposed()
	}
	Gemm(dst, T(alpha), a, b, form)
	agree(t, dst, &want)
}

func checkTriangles(t *rapid.T) {
	rng, n := testkit.Rand(t), rapid.SampledFrom([]int{1, 7, 40, 300}).Draw(t, "n")
	form := Form(rapid.IntRange(0, 63).Draw(t, "form")) &^ (TransposeB | Accumulate)
	a, b, dst := random[float64](rng, n, n), random[float64](rng, n, n), random[float64](rng, n, n)
	for i := range n {
		clear(a.Row(i)[:i*bit(form&UpperA != 0)])
		clear(b.Row(i)[:i*bit(form&UpperB != 0)])
	}
	want := NewDense[float64](n, n)
	Gemm(want, 1, a, b, form&TransposeA)
	if Gemm(dst, 1, a, b, form); form&UpperOnly != 0 {
		dst.MirrorUpper()
		agree(t, dst, mat.NewSymDense(n, want.Data))
	} else {
		agree(t, dst, gonum(want))
	}
}

func checkTallProducts[T Float](t *rapid.T) {
	rng, rows, cols := testkit.Rand(t), rapid.IntRange(1, 1200).Draw(t, "rows"), rapid.IntRange(1, 60).Draw(t, "cols")
	a, b, square := random[T](rng, rows, cols), random[T](rng, rows, cols), random[T](rng, cols, cols)
	var gram, cross, product mat.Dense
	gram.Mul(gonum(a).T(), gonum(a))
	cross.Mul(gonum(a).T(), gonum(b))
	product.Mul(gonum(a), gonum(square))
	agree(t, Convert[T](Gram(a)), &gram)
	agree(t, Convert[T](Cross(a, b)), &cross)
	agree(t, Shape([]T{T(Inner(a, b) / float64(rows))}, 1, 1), mat.NewDense(1, 1, []float64{mat.Trace(&cross) / float64(rows)}))
	MulInPlace(a, square)
	agree(t, a, &product)
}

func checkSparse[T Float](t *rapid.T) {
	rng, rows, inner, cols := testkit.Rand(t), size.Draw(t, "rows"), size.Draw(t, "inner"), rapid.IntRange(1, 150).Draw(t, "cols")
	s, b := randomSparse[T](rng, rows, inner, rapid.IntRange(0, 12).Draw(t, "perRow")), random[T](rng, inner, cols)
	height, add := rows, rapid.Bool().Draw(t, "add")
	if rapid.Bool().Draw(t, "scattered") {
		height = 2 * rows
		for i := range rows {
			s.Targets = append(s.Targets, int32(2*i+rng.IntN(2)))
		}
	}
	whole := random[T](rng, height, cols+2)
	want := gonum(whole)
	for i := range rows {
		target := i
		if s.Targets != nil {
			target = int(s.Targets[i])
		}
		row := want.RawRowView(target)[1 : cols+1]
		if !add {
			clear(row)
		}
		for p := s.Start[i]; p < s.Start[i+1]; p++ {
			for j, v := range b.Row(int(s.Index[p])) {
				row[j] += float64(s.Values[p]) * float64(v)
			}
		}
	}
	SparseMul(whole.ColRange(1, cols+1), s, b, add)
	agree(t, whole, want)
}

func checkElementwise[T Float](t *rapid.T) {
	rng, n := testkit.Rand(t), size.Draw(t, "n")
	v, got, want := random[T](rng, 3, n), NewDense[T](4, n), mat.NewDense(4, n, nil)
	x, y, scales := v.Row(0), v.Row(1), v.Row(2)
	clipped := 0.0
	for j := range n {
		a, b := float64(x[j]), float64(y[j])
		difference := (a - b) * float64(scales[j])
		want.SetCol(j, []float64{3*a + b, difference, difference * difference, 0})
		if clipped += math.Pow(a-max(0, b), 2) - a*a; b > 0 {
			want.Set(3, j, 2*(b-a))
		}
	}
	Axpy(got.Row(0), 3, x, y)
	squares := ScaledDifference(got.RowRange(1, 2), v.RowRange(0, 1), v.RowRange(1, 2), scales)
	ConvertInto(got.RowRange(2, 3), Shape(squares, 1, n))
	copy(got.Row(3), x)
	if sum := ClippedSlope(got.Row(3), y); math.Abs(sum-clipped) > 1e-3 {
		t.Fatalf("clipped error %g, want %g", sum, clipped)
	}
	agree(t, got, want)
}

func TestProductsAgreeWithGonum(t *testing.T) {
	for name, check := range map[string]func(*rapid.T){
		"gemm32": checkGemm[float32], "gemm64": checkGemm[float64],
		"tall32": checkTallProducts[float32], "tall64": checkTallProducts[float64],
		"sparse32": checkSparse[float32], "sparse64": checkSparse[float64],
		"elementwise32": checkElementwise[float32], "elementwise64": checkElementwise[float64],
	} {
		t.Run(name, func(t *testing.T) { everySet(t, rapid.MakeCheck(check)) })
	}
}

func TestTrianglesChangeNoProduct(t *testing.T) { rapid.Check(t, checkTriangles) }

// These routines' plain twins are their definitions.
func TestUpdatesAgreeWithTheirTwins(t *testing.T) {
	if supported() == nil {
		t.Skip("no assembly on this CPU")
	}
	rapid.Check(t, func(t *rapid.T) {
		rng, n := testkit.Rand(t), Lanes*rapid.IntRange(1, 20).Draw(t, "vectors")
		start, rows := random[float32](rng, 12, n).Clone(), random[float64](rng, 5, RotateWidth).Clone()
		for i, v := range start.RowRange(9, 12).Data {
			start.RowRange(9, 12).Data[i] = v*v + 0.1
		}
		angles, ids := random[float64](rng, 1, 8).Row(0), []int32{2, 0, 2}
		run := func(set instructionSet) (Dense[float32], Dense[float64]) {
			defer using(set)()
			d, rotated := start.Clone(), rows.Clone()
			Prefetch(&d, ids)
			AdagradPair(d.Row(0), d.Row(1), d.Row(9), d.Row(10), 0.3)
			Adam(d.Row(6), d.Row(7), d.Row(8), d.Row(11), 0.1, 0.2, 0.3, 0.01)
			Rotate(rotated.Data, angles)
			return d, rotated
		}
		fast, fastRotated := run(cpu)
		plain, plainRotated := run(plainGo)
		agree(t, fast, gonum(plain))
		agree(t, fastRotated, gonum(plainRotated))
	})
}

func TestScoresAndExchangeAreProductsOfTheChosenRows(t *testing.T) {
	everySet(t, rapid.MakeCheck(func(t *rapid.T) {
		const words = 9
		rng, n := testkit.Rand(t), rapid.SampledFrom([]int{5, Lanes, 13 * Lanes}).Draw(t, "n")
		inputs, outputs, changes := random[float32](rng, words, n), random[float32](rng, words, n), random[float32](rng, words, n)
		ids := rapid.SliceOfN(rapid.Int32Range(0, words-1), 1, 11).Draw(t, "ids")
		targets := Targets(rapid.SliceOfN(rapid.Int32Range(0, words-1), len(Targets{}), len(Targets{})).Draw(t, "targets"))
		gains, scores := random[float32](rng, len(ids), Lanes).Clone(), random[float32](rng, len(ids), Lanes).Clone()

		var all, wantChanges, wantOutputs mat.Dense
		all.Mul(gonum(inputs), gonum(outputs).T())
		pairs, wantScores := mat.NewDense(words, words, nil), mat.NewDense(len(ids), Lanes, nil)
		for i, id := range ids {
			for j, target := range targets {
				wantScores.Set(i, j, all.At(int(id), int(target)))
				pairs.RawRowView(int(id))[target] += float64(gains.Row(i)[j])
			}
		}
		wantChanges.Mul(pairs, gonum(outputs))
		wantChanges.Add(&wantChanges, gonum(changes))
		wantOutputs.Mul(pairs.T(), gonum(inputs))
		wantOutputs.Add(&wantOutputs, gonum(outputs))

		Scores(scores.Data, &inputs, ids, &outputs, &targets)
		Exchange(&changes, &inputs, ids, &outputs, &targets, gains.Data)
		agree(t, scores, wantScores)
		agree(t, changes, &wantChanges)
		agree(t, outputs, &wantOutputs)
	}))
}

func TestThreadCountChangesNoBit(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	rng := rand.New(rand.NewPCG(1, 1))
	s, b := randomSparse[float32](rng, 5000, 3000, 30), random[float32](rng, 3000, 70)
	run := func(threads int) []float64 {
		runtime.GOMAXPROCS(threads)
		product := NewDense[float32](5000, 70)
		SparseMul(product, s, b, false)
		return slices.Concat(Gram(product).Data, product.ColumnSquares(), Gram(Mul(product, b.RowRange(0, 70))).Data)
	}
	for _, threads := range []int{5, 16, 64} {
		if !slices.Equal(run(1), run(threads)) {
			t.Errorf("one thread and %d differ", threads)
		}
	}
}

func TestASparseTransposeKeepsItsRowsInOrderOnAnyThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	const rows, cols = 3000, 70
	s := randomSparse[float64](testkit.Seeded(1), rows, cols, 20)
	s.Start = s.Start[7:] // as a batch's part does, it starts past the first entries
	want := make([][]float64, cols)
	for i := range len(s.Start) - 1 {
		index, values := s.Row(i)
		for p, j := range index {
			want[j] = append(want[j], float64(i), values[p])
		}
	}
	for _, threads := range []int{1, 2, 7} {
		runtime.GOMAXPROCS(threads)
		turned := s.Transposed(cols)
		for j := range cols {
			var got []float64
			index, values := turned.Row(j)
			for p, i := range index {
				got = append(got, float64(i), values[p])
			}
			if !slices.Equal(got, want[j]) {
				t.Fatalf("on %d threads, column %d differs", threads, j)
			}
		}
	}
}

func TestAnOperandCopiedInPanelsGivesTheSameBytes(t *testing.T) {
	const inner, cols = 6000, 101
	rng := testkit.Seeded(1)
	s, b := randomSparse[float64](rng, 2000, inner, 300), random[float64](rng, inner, cols)
	if 8*inner*cols <= cachedBytes || s.Entries() <= worthACopy*inner {
		t.Fatal("this product is too small to be copied")
	}
	whole := random[float64](rng, 2000, cols).Clone()
	byRows := whole.Clone()
	SparseMul(whole, s, b, true)
	for i := range whole.Rows {
		SparseMul(byRows.RowRange(i, i+1), Sparse[float64]{Start: s.Start[i : i+2], Index: s.Index, Values: s.Values}, b, true)
	}
	testkit.Same(t, "the product", gonum(whole), gonum(byRows), 0)
}
