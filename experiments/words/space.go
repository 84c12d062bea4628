package words

import (
	"errors"
	"math"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/model"
)

// Space is a representation of words.
type Space struct {
	Words      []string
	Dimensions int
	// Bytes is the size of the representation: 4 for each dense value, 8 for each stored entry of
	// a count matrix, and 4 for each one-hot word.
	Bytes int

	exact, folded map[string]int
	geometry
}

// geometry gives cosines between numbered words; a zero vector has cosine 0 with everything.
type geometry interface {
	cosine(a, b int) float64
	// cosines has a row for each query, with its cosine to each of the first limit words.
	cosines(queries []int, limit int) kernel.Dense[float32]
}

func newSpace(words []string, dimensions, bytes int, g geometry) *Space {
	s := &Space{words, dimensions, bytes, make(map[string]int, len(words)), make(map[string]int, len(words)), g}
	for i := len(words) - 1; i >= 0; i-- { // of equal words the first, and so the most frequent, wins
		s.exact[words[i]], s.folded[fold(words[i])] = i, i
	}
	return s
}

func fold(word string) string { return strings.ToLower(norm.NFKC.String(word)) }

// Has reports whether the space knows the word, in any letter case.
func (s *Space) Has(word string) bool {
	_, found := s.folded[fold(word)]
	return found
}

// FromVectors returns the space of dense vectors.
func FromVectors(v *model.Vectors) *Space {
	unit := kernel.Shape(v.Values, len(v.Words), v.Dimensions).Clone()
	linalg.NormalizeRows(unit)
	return newSpace(v.Words, v.Dimensions, 4*len(v.Values), dense{unit})
}

type dense struct{ unit kernel.Dense[float32] }

func (d dense) cosine(a, b int) float64 { return float64(kernel.Dot(d.unit.Row(a), d.unit.Row(b))) }

func (d dense) cosines(queries []int, limit int) kernel.Dense[float32] {
	asked := kernel.NewDense[float32](len(queries), d.unit.Cols)
	for i, word := range queries {
		copy(asked.Row(i), d.unit.Row(word))
	}
	out := kernel.NewDense[float32](len(queries), limit)
	kernel.Gemm(out, 1, asked, d.unit.RowRange(0, limit), kernel.TransposeB)
	return out
}

// FromMatrix returns the space in which each row of m, unreduced, is the vector of its label.
func FromMatrix(m *data.Matrix) (*Space, error) {
	if err := batch.CheckKnown(m); err != nil {
		return nil, err
	}
	labels, _ := m.Labels()
	if labels == nil {
		return nil, errors.New("the matrix has no labels to serve as words")
	}
	_, columns := m.Dims()
	unit := kernel.Sparse[float32]{Start: []int{0}, Index: make([]int32, 0, m.NonZeros()), Values: make([]float32, 0, m.NonZeros())}
	err := m.EachRow(func(_ int, index []int32, values []float64) {
		length := math.Sqrt(kernel.Dot(values, values))
		for p, v := range values {
			if v != 0 {
				unit.Index, unit.Values = append(unit.Index, index[p]), append(unit.Values, float32(v/length))
			}
		}
		unit.Start = append(unit.Start, len(unit.Index))
	})
	return newSpace(labels, columns, 8*m.NonZeros(), sparse{unit, columns}), err
}

type sparse struct {
	unit    kernel.Sparse[float32]
	columns int
}

func (s sparse) cosine(a, b int) float64 {
	u, sum := s.unit, 0.0
	for p, q := u.Start[a], u.Start[b]; p < u.Start[a+1] && q < u.Start[b+1]; {
		i, j := u.Index[p], u.Index[q]
		if i == j {
			sum += float64(u.Values[p]) * float64(u.Values[q])
		}
		if i <= j {
			p++
		}
		if j <= i {
			q++
		}
	}
	return sum
}

func (s sparse) cosines(queries []int, limit int) kernel.Dense[float32] {
	const group = 64
	out, candidates := kernel.NewDense[float32](len(queries), limit), s.unit
	candidates.Start = candidates.Start[:limit+1]
	for first := 0; first < len(queries); first += group {
		asked := kernel.NewDense[float32](s.columns, min(group, len(queries)-first))
		for k, word := range queries[first:][:asked.Cols] {
			for p := s.unit.Start[word]; p < s.unit.Start[word+1]; p++ {
				asked.Row(int(s.unit.Index[p]))[k] = s.unit.Values[p]
			}
		}
		product := kernel.NewDense[float32](limit, asked.Cols)
		kernel.SparseMul(product, candidates, asked, false)
		out.RowRange(first, first+asked.Cols).CopyFrom(product.Transposed())
	}
	return out
}

// OneHot returns the space in which every word is equally far from every other. It stores no vectors.
func OneHot(words []string) *Space { return newSpace(words, len(words), 4*len(words), oneHot{}) }

type oneHot struct{}

func (oneHot) cosine(a, b int) float64 {
	if a == b {
		return 1
	}
	return 0
}

func (oneHot) cosines(queries []int, limit int) kernel.Dense[float32] {
	out := kernel.NewDense[float32](len(queries), limit)
	for i, word := range queries {
		if word < limit {
			out.Row(i)[word] = 1
		}
	}
	return out
}
