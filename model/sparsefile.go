package model

import (
	"fmt"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/safetensors"
)

// A sparse matrix is three tensors: the number of entries in each row, and then their columns and their values, row by row.
const countsSuffix, columnsSuffix, valuesSuffix = ".counts", ".columns", ".values"

// putSparse saves m, unless it is nil.
func putSparse(f *safetensors.File, name string, m *data.Matrix) {
	if m == nil {
		return
	}
	s := batch.Sparse(m)
	counts := make([]int32, len(s.Start)-1)
	for i := range counts {
		counts[i] = int32(s.Start[i+1] - s.Start[i])
	}
	first, last := s.Start[0], s.Start[len(counts)]
	safetensors.PutIndices(f, name+countsSuffix, counts)
	safetensors.PutIndices(f, name+columnsSuffix, s.Index[first:last])
	safetensors.PutVector(f, name+valuesSuffix, s.Values[first:last])
}

// getSparse returns nil if the file has no such matrix.
func getSparse(f *safetensors.File, name string, columns int) (*data.Matrix, error) {
	counts := safetensors.GetIndices(f, name+countsSuffix)
	if counts == nil {
		return nil, nil
	}
	b := data.Block{
		Rows: len(counts), Columns: columns, Start: make([]int, len(counts)+1),
		Index: safetensors.GetIndices(f, name+columnsSuffix), Values: safetensors.GetVector(f, name+valuesSuffix),
	}
	for i, count := range counts {
		b.Start[i+1] = b.Start[i] + int(count)
	}
	m, err := data.New(b)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return m, nil
}
