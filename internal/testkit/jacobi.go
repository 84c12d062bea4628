package testkit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// SingularValues returns those of m, descending, by one-sided Jacobi rotations. These share no code
// with any solver, gonum's among them, and keep small values accurate beside heavy columns.
func SingularValues(m mat.Matrix) []float64 {
	rows, columns := m.Dims()
	if heaviest(m.T()) > heaviest(m) || rows < columns && heaviest(m) < 0.9 {
		m, rows, columns = m.T(), columns, rows
	}
	lines := make([][]float64, columns)
	for j := range lines {
		lines[j] = mat.Col(nil, j, m)
	}
	for sweep, turned := 0, true; turned && sweep < 40; sweep++ {
		turned = false
		for p, x := range lines {
			for _, y := range lines[:p] {
				turned = rotate(x, y) || turned
			}
		}
	}
	values := make([]float64, columns)
	for j, line := range lines {
		values[j] = -floats.Norm(line, 2)
	}
	slices.Sort(values)
	floats.Scale(-1, values)
	return values[:min(rows, columns)]
}

// heaviest is the largest share of the squared norm in one column, if that is nearly all of it, and otherwise 0.
func heaviest(m mat.Matrix) float64 {
	_, columns := m.Dims()
	squares := make([]float64, columns)
	for j := range squares {
		squares[j] = math.Pow(floats.Norm(mat.Col(nil, j, m), 2), 2)
	}
	share := floats.Max(squares) / floats.Sum(squares)
	return share * Indicator(share > 0.9)
}

// rotate makes x and y orthogonal, and reports whether they were not.
func rotate(x, y []float64) bool {
	xx, yy, xy := floats.Dot(x, x), floats.Dot(y, y), floats.Dot(x, y)
	if math.Abs(xy) <= 1e-14*math.Sqrt(xx)*math.Sqrt(yy) || min(xx, yy) < 1e-60*max(xx, yy) {
		return false
	}
	ratio := (yy - xx) / (2 * xy)
	tangent := math.Copysign(1, ratio) / (math.Abs(ratio) + math.Hypot(1, ratio))
	cosine := 1 / math.Hypot(1, tangent)
	for i, a := range x {
		x[i], y[i] = cosine*(a-tangent*y[i]), cosine*(tangent*a+y[i])
	}
	return true
}
