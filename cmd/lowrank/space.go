package main

import (
	"context"
	"slices"

	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"

	"github.com/spf13/pflag"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments/words"
	"github.com/lowrank-go/lowrank/model"
)

const spaceHelp = `FILE holds word vectors (word2vec or GloVe), a model, or a labelled matrix, which is used unreduced.`

// representation is the flags that turn a file into a space of words.
type representation struct {
	input
	preparation data.Preparation
	side        string
}

func (r *representation) register(flags *pflag.FlagSet) {
	flags.Var(oneOf(&r.side, "rows", "columns"), "side",
		"which labels of a model or matrix are the words: rows or columns (default those that match)")
	registerWeighting(flags, &r.preparation)
	r.input.register(flags)
}

// checkKinds refuses the flags that none of the files has a use for.
func (a *app) checkKinds(r representation, paths []string) error {
	if err := checkFound(paths); err != nil {
		return err
	}
	has := func(k kind) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return a.kindOf(path, vectorFile) == k })
	}
	switch {
	case has(matrixFile):
		return usage(r.preparation.Validate())
	case has(modelFile):
		return a.refuse("to a model", "weight", "smoothing", "transpose", "min-count")
	}
	return a.refuse("to word vectors", "weight", "smoothing", "transpose", "min-count", "side")
}

// useRows picks the side that knows more of the wanted words, unless a flag has.
func (a *app) useRows(r representation, rows, columns, wanted []string, onTie bool) bool {
	if r.side != "" {
		return r.side == "rows"
	}
	known := func(labels []string) int {
		space := words.OneHot(labels)
		return len(slices.DeleteFunc(slices.Clone(wanted), func(word string) bool { return !space.Has(word) }))
	}
	inRows, inColumns := known(rows), known(columns)
	if inRows == 0 && inColumns == 0 { // for the nearest spellings: a vocabulary is the columns
		return columns == nil
	}
	if inRows == inColumns && !slices.Equal(rows, columns) {
		used := "columns"
		if onTie {
			used = "rows"
		}
		a.notice("both rows and columns have such labels, and the %s were used; --side chooses", used)
	}
	return inRows > inColumns || inRows == inColumns && onTie
}

func (a *app) loadSpace(ctx context.Context, r representation, path string, wanted []string) (*words.Space, error) {
	switch a.kindOf(path, vectorFile) {
	case vectorFile:
		v, err := loadVectors(ctx, path)
		if err != nil {
			return nil, err
		}
		return words.FromVectors(v), nil
	case modelFile:
		network, err := model.Load(path)
		if err != nil {
			return nil, err
		}
		space, err := a.modelSpace(r, network, wanted)
		return space, about(path, err)
	}
	m, _, err := a.read(ctx, r.input, path)
	if err != nil {
		return nil, err
	}
	rows, columns := m.Labels()
	prepared, err := r.preparation.Prepare(m)
	if err != nil {
		return nil, about(path, err)
	}
	if m = prepared.Weighted; !a.useRows(r, rows, columns, wanted, true) {
		m, err = data.From(m.T())
	}
	if err != nil {
		return nil, about(path, err)
	}
	space, err := words.FromMatrix(m)
	return space, about(path, err)
}

func (a *app) modelSpace(r representation, network *model.Autoencoder, wanted []string) (*words.Space, error) {
	rows, columns := remembered(network), network.ColumnLabels
	if rows == nil && r.side == "" && !slices.ContainsFunc(wanted, words.OneHot(label.All(columns, network.Decoder.RawMatrix().Cols)).Has) {
		a.notice("no column of the model has such a label, and it keeps no rows; `lowrank train --remember` keeps them")
	}
	switch {
	case !a.useRows(r, rows, columns, wanted, slices.Equal(rows, columns)), r.side == "" && rows == nil:
		return words.FromVectors(network.ColumnVectors(1)), nil
	case rows != nil && network.Form().Code.Active > 0:
		return words.FromMatrix(network.Codes)
	}
	v, err := network.RowVectors(1)
	if err != nil {
		return nil, err
	}
	return words.FromVectors(v), nil
}

func loadVectors(ctx context.Context, path string) (*model.Vectors, error) {
	var v *model.Vectors
	err := parallel.Await(ctx, func() (err error) {
		v, err = model.LoadVectors(path)
		return err
	})
	if err != nil {
		return nil, err
	}
	return v, nil
}
