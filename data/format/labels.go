package format

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/internal/sheet"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
)

// ReadLabels reads a file with one label a line, spelled as the labels of a matrix are. Empty lines
// are passed over, and so is anything after a tab.
func ReadLabels(path, encoding string) (labels []string, err error) {
	err = textfile.WithText(path, encoding, func(text io.Reader) error {
		return (&sheet.Splitter{Delimiter: "\t", OneLine: true}).Each(text, func(r record) error {
			labels = append(labels, tidyID(r.Cells[0]))
			return nil
		})
	})
	return labels, err
}

func (p *parser) applyNames() (err error) {
	if p.rowLabels, err = p.names(p.RowNames, "rows", p.rowLabels, p.rows, p.columns); err != nil {
		return err
	}
	p.columnLabels, err = p.names(p.ColumnNames, "columns", p.columnLabels, p.columns, p.rows)
	return err
}

// names returns a side's labels from the file at path, if there is one.
func (p *parser) names(path, side string, labels []string, count, otherCount int) ([]string, error) {
	if path == "" {
		return labels, nil
	}
	names, err := ReadLabels(path, p.Encoding)
	switch {
	case err != nil:
		return nil, err
	case p.info.Format.namesCells() || p.info.Format == SVMLight && labels != nil:
		return p.lookUp(path, side, labels, names)
	case len(names) == count:
		return names, p.keepAll(names)
	case len(names) == otherCount:
		return nil, fault.Errorf(data.ErrMismatch, "%s has %d labels for %d %s; swap Options.RowNames and Options.ColumnNames, "+
			"which speak of the file before any transposing", path, len(names), count, side)
	}
	return nil, fault.Errorf(data.ErrMismatch, "%s has %d labels for %d %s; it needs one a line, and no header", path, len(names), count, side)
}

// lookUp takes ids for the numbers of lines: from 1, unless one is 0.
func (p *parser) lookUp(path, side string, ids, names []string) ([]string, error) {
	base, labels := 1, make([]string, len(ids))
	if slices.Contains(ids, "0") {
		base = 0
	}
	for i, id := range ids {
		n, err := strconv.Atoi(id)
		if err != nil || n < base || n-base >= len(names) {
			return nil, fault.Errorf(data.ErrMismatch, "the %s have the id %s, which is no number of one of the %d lines of %s", side, quote(id), len(names), path)
		}
		labels[i] = names[n-base]
	}
	p.note("the ids of the %s were taken for the lines of %s, counted from %d", side, path, base)
	return labels, nil
}

// refuseFolder tells how to read a folder that holds a Matrix Market file beside lists of labels.
func refuseFolder(path string) error {
	entries, _ := os.ReadDir(path) // opening a file reports any fault
	var matrices, lists []string
	for _, entry := range entries {
		switch extension(entry.Name()) {
		case ".mtx":
			matrices = append(matrices, filepath.Join(path, entry.Name()))
		case ".tsv", ".txt", ".csv":
			lists = append(lists, entry.Name())
		}
	}
	if len(matrices) != 1 || len(lists) == 0 {
		return nil
	}
	return wording.Errorf("%s is a folder; name %s, and give its labels (%s) with Options.RowNames and Options.ColumnNames",
		path, matrices[0], strings.Join(lists, ", "))
}
