package weigh

import "github.com/lowrank-go/lowrank/internal/onnx"

// Export is Row in ONNX. The rows' divisors are empty without a row power.
func (r Rule) Export(g *onnx.Graph, rows onnx.Value) (weighted, rowDivisors onnx.Value) {
	const tiny = 1e-30 // which leaves an empty row empty
	over := func(a, divisors onnx.Value) onnx.Value { return g.Op("Div", a, g.Op("Max", divisors, g.Row(tiny))) }
	present := func() onnx.Value { return g.Op("Abs", g.Op("Sign", rows)) }
	timesWeights := func(a onnx.Value) onnx.Value { return g.Op("Mul", a, g.Row(r.columnWeights...)) }
	weighted = rows
	switch r.weighting {
	case Binary:
		weighted = present()
	case Log:
		weighted = g.Log1p(rows)
	case LogNorm:
		weighted = g.Log1p(g.Op("Mul", over(rows, g.RowSums(rows)), g.Row(r.columnWeights[0])))
	case TFIDF:
		weighted = timesWeights(rows)
		weighted = over(weighted, g.Op("Sqrt", g.RowSums(g.Op("Mul", weighted, weighted))))
	case PPMI:
		weighted = g.Op("Log", g.Op("Max", timesWeights(over(rows, g.RowSums(rows))), g.Row(1)))
	}
	if r.rowPower != 0 {
		rowDivisors = g.Op("Pow", g.Op("Max", g.RowSums(present()), g.Row(1)), g.Row(r.rowPower))
		weighted = g.Op("Div", weighted, rowDivisors)
	}
	if r.columnDivisors != nil {
		weighted = g.Op("Div", weighted, g.Row(r.columnDivisors...))
	}
	return weighted, rowDivisors
}
