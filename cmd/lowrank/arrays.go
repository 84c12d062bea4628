package main

import (
	"context"
	"errors"
	"math"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/model"
)

const arrayOutputs = ".npy, .npz, .mtx, .parquet, .csv or .tsv, word vectors as .vec, .txt, .bin or .glove, or - for CSV on standard output"

// written describes a saved array.
type written struct {
	Output  string `json:"output"`
	Rows    int    `json:"rows"`
	Columns int    `json:"columns"`
}

func checkArrayName(path string) error {
	if _, err := format.ForPath(path); err != nil && !model.IsVectorPath(path) {
		return usagef("cannot tell a format from the name %q; end it in %s", path, arrayOutputs)
	}
	return nil
}

// unitLabels names the hidden units, if the array's other side has labels.
func unitLabels(network *model.Autoencoder, otherSide []string) (labels []string) {
	for unit := 1; otherSide != nil && unit <= network.Rank(); unit++ {
		labels = append(labels, "unit"+strconv.Itoa(unit))
	}
	return labels
}

// writeArray saves an array as a matrix, or its rows as word vectors.
func (a *app) writeArray(ctx context.Context, path string, array mat.Matrix, rowLabels, columnLabels []string) (written, facts, error) {
	rows, columns := array.Dims()
	saved := written{path, rows, columns}
	var text facts
	text.add("saved", "%s, %d x %d", path, rows, columns)
	if model.IsVectorPath(path) {
		if math.IsNaN(mat.Sum(array)) {
			return saved, text, errors.New("a row has no known cell, and word vectors cannot say so; write .csv or .npy")
		}
		if err := memory.Check("the vectors", 12*float64(rows)*float64(columns)); err != nil {
			return saved, text, err
		}
		return saved, text, model.NewVectors(array, rowLabels).Save(path)
	}
	m, err := data.From(array)
	if err == nil {
		m, err = m.WithLabels(rowLabels, columnLabels)
	}
	if err != nil {
		return saved, text, err
	}
	return saved, text, a.write(ctx, path, m, format.Info{})
}

// remembered labels the rows that a model has the codes of, or is nil.
func remembered(network *model.Autoencoder) []string {
	if network.Codes == nil {
		return nil
	}
	return label.Of(network.Codes)[0]
}
