package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime/debug"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/data/jieba"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
	"github.com/lowrank-go/lowrank/model"
)

// read loads a built-in matrix or one file or folder. The caller closes the matrix.
func (a *app) read(ctx context.Context, in input, name string) (*data.Matrix, format.Info, error) {
	return a.readShards(ctx, in, []string{name})
}

// readShards is read for any number of files and folders.
func (a *app) readShards(ctx context.Context, in input, names []string) (*data.Matrix, format.Info, error) {
	return a.readBy(ctx, format.ReadShards, in, names)
}

// reader makes one matrix of several files.
type reader func(ctx context.Context, paths []string, options *format.Options) (*data.Matrix, format.Info, error)

func (a *app) readBy(ctx context.Context, read reader, in input, names []string) (m *data.Matrix, info format.Info, err error) {
	options := in.options()
	if options.MemoryLimit > 0 {
		debug.SetMemoryLimit(memory.HeapTarget(options.MemoryLimit) + ballastBytes)
	}
	a.progress(-1, "reading "+label.Printable(textfile.Name(inputName(names))))
	if _, found := builtIn[names[0]]; found && len(names) == 1 {
		m, info, err = a.readBuiltIn(names[0], options)
	} else {
		m, info, err = read(ctx, names, &options)
	}
	if errors.Is(err, fs.ErrNotExist) && options.MemoryLimit == 0 && len(names) == 1 {
		err = fmt.Errorf("%w; INPUT is a matrix file, jieba or jieba-small", err)
	}
	if err != nil {
		return nil, format.Info{}, err
	}
	a.clearBar()
	for _, note := range info.Notes {
		a.notice("%s", note)
	}
	return m, info, nil
}

func (a *app) readBuiltIn(name string, options format.Options) (*data.Matrix, format.Info, error) {
	if err := a.refuse("to a built-in matrix", fileFlags...); err != nil {
		return nil, format.Info{}, err
	}
	options.MinCount = cmp.Or(options.MinCount, builtIn[name])
	m, info, err := jieba.Read(&options)
	if err != nil {
		return nil, info, err
	}
	for i, note := range info.Notes {
		info.Notes[i] = name + ": " + note
	}
	m, err = a.ownRows(m)
	return m, info, err
}

// inputName stands for all the inputs in messages.
func inputName(names []string) string { return label.AndMore(names[0], len(names)) }

// about puts the input's name before an error in the work on it.
func about(name string, err error) error {
	if _, wrongCall := errors.AsType[usageError](err); err == nil || wrongCall {
		return err
	}
	return fmt.Errorf("%s: %w", textfile.Name(name), err)
}

// mismatch counts what a matrix and a model do not share, and the cells that the model has to do without.
type mismatch struct {
	UnknownColumns int `json:"unknown_columns"`
	LackingColumns int `json:"lacking_columns"`
	UnknownCells   int `json:"unknown_cells"`
}

// align gives m the network's columns, and tells of those that either lacks.
func (a *app) align(network *model.Autoencoder, m *data.Matrix, name string) (*data.Matrix, mismatch, error) {
	aligned, dropped, err := network.Align(m)
	if err != nil {
		return nil, mismatch{}, about(name, err)
	}
	_, given := m.Labels()
	if len(dropped) > 0 {
		a.notice("%s: %d of %d columns are unknown to the model and were left out, such as %q",
			textfile.Name(name), len(dropped), len(given), dropped[0])
	}
	if !m.Reading().Entries {
		given = label.Respell(given, network.ColumnLabels)
	}
	var lacking []string
	if given != nil {
		lacking = indices.Lacking(given, network.ColumnLabels)
	}
	if lacking != nil {
		absent := "zero"
		if aligned.Partial() {
			absent = "unknown"
		} else if aligned.Unknown() > m.Unknown() {
			absent = "unknown, unless they were mostly zeros in training"
		}
		a.notice("%s lacks %d of the model's %d columns, such as %q; they count as %s", textfile.Name(name),
			len(lacking), len(network.ColumnLabels), lacking[0], absent)
	}
	return aligned, mismatch{len(dropped), len(lacking), aligned.Unknown()}, nil
}
