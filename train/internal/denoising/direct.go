package denoising

import (
	"fmt"
	"math"
	"sync"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// directFit adds a sparse matrix S, with a diagonal of zeros, to the trained network. The loss is then
//
//	|M - M (B° + S)|² + |√L B°|² + |√L S|².
//
// The encoder is held fixed. That leaves one ridge regression for each column, on the code and on the
// column's neighbours together.
type directFit[T kernel.Float] struct {
	*optimizer[T]
	neighbors int
	gram      *gram[T]
	shared    kernel.Dense[T] // M'M C
	closeness []T             // one over the root of Z's diagonal
	refitted  linalg.Matrix   // W, beside S
}

// fitDirect returns the decoder W and, if the run has neighbours, S. Its row i has the weights from column i to the others.
func (o *optimizer[T]) fitDirect() (basis linalg.Matrix, direct *kernel.Sparse[float64], err error) {
	s, neighbors := o.run.Source, o.run.Plan.Neighbors
	basis = kernel.Convert[float64](o.basis)
	if neighbors == 0 {
		return basis, nil, nil
	}
	f := &directFit[T]{optimizer: o, neighbors: min(neighbors, s.Cols), shared: o.image.Clone(), refitted: basis}
	if f.gram, err = newGram[T](s, o.scale); err != nil {
		return basis, nil, err
	}
	for j, penalty := range o.penalties {
		kernel.Axpy(f.shared.Row(j), T(-penalty), o.encoder.Row(j), f.shared.Row(j))
		f.closeness = append(f.closeness, T(math.Sqrt(o.over(j))))
	}
	const columnsInATask = 64
	index, weights := make([][]int32, s.Cols), make([][]T, s.Cols)
	regressions := sync.Pool{New: func() any { return newRegression(f) }}
	parallel.Ranges(s.Cols, columnsInATask, func(from, to int) {
		r := regressions.Get().(*regression[T])
		defer regressions.Put(r)
		for j := from; j < to; j++ {
			index[j], weights[j] = r.solve(j)
		}
	})
	direct = new(compressed(index, weights).Transposed(s.Cols))
	if !kernel.Finite(direct.Values) {
		return basis, nil, stage.ErrDiverged
	}
	return basis, direct, nil
}

// checkDirect refuses a direct term that the memory would not hold, before any training.
func checkDirect(r *stage.Run, size int) error {
	const weightBytes = 3 * 12 // as solved, compressed and transposed
	s, neighbors := r.Source, min(r.Plan.Neighbors, r.Source.Cols)
	if neighbors == 0 {
		return nil
	}
	perColumn := float64(r.Plan.Rank*(8*size+16) + neighbors*weightBytes)
	return s.Check(fmt.Sprintf("a direct term of %d neighbours", neighbors), gramBytes(s, size)+float64(s.Cols)*perColumn)
}

// compressed joins rows into one matrix.
func compressed[T kernel.Float](index [][]int32, values [][]T) kernel.Sparse[float64] {
	m := kernel.Sparse[float64]{Start: make([]int, len(index)+1)}
	for i, row := range index {
		m.Start[i+1] = m.Start[i] + len(row)
	}
	m.Index, m.Values = make([]int32, 0, m.Entries()), make([]float64, 0, m.Entries())
	for i, row := range index {
		m.Index = append(m.Index, row...)
		for _, v := range values[i] {
			m.Values = append(m.Values, float64(v))
		}
	}
	return m
}
