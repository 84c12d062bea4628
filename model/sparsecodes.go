package model

import (
	"errors"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/safetensors"
)

// putSparseCodes saves them as three lists. It starts with a zero in the first cell, so that no list is empty.
func putSparseCodes(f *safetensors.File, codes *data.Matrix) error {
	rows, units, values := []float64{0}, []float64{0}, []float64{0}
	err := codes.EachRow(func(i int, columns []int32, cells []float64) {
		for p, value := range cells {
			if value != 0 {
				rows, units, values = append(rows, float64(i)), append(units, float64(columns[p])), append(values, value)
			}
		}
	})
	safetensors.PutVector(f, "code_rows", rows)
	safetensors.PutVector(f, "code_units", units)
	safetensors.PutVector(f, "code_values", values)
	return err
}

func getSparseCodes(f *safetensors.File, height, width int) (*data.Matrix, error) {
	rows, units, values := safetensors.GetVector(f, "code_rows"), safetensors.GetVector(f, "code_units"), safetensors.GetVector(f, "code_values")
	codes := data.NewBuilder(0)
	for p, value := range values {
		if len(rows) != len(values) || len(units) != len(values) || !(rows[p] >= 0 && rows[p] < float64(height) && units[p] >= 0 && units[p] < float64(width)) {
			return nil, errors.New("the codes do not match the row labels")
		}
		codes.Add(int(rows[p]), int(units[p]), value)
	}
	return codes.Build(height, width)
}
