package format

import (
	"cmp"
	"math"
	"os"

	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

// Cell is one cell that a file names. Without labels, rows and columns are numbered from 1.
type Cell struct {
	Row, Column string
	Value       float64 // NaN if the file gives none
}

// ReadCells reads a matrix file as the list of its cells, in the file's order and with any repeats.
// Of triplets it takes every line, also one without a value; of other formats, the known cells.
func ReadCells(path string, options *Options) (cells []Cell, info Info, err error) {
	o := *cmp.Or(options, &Options{})
	o.Partial, o.MemoryLimit = true, 0
	p, places := newParser(&o), [][2]int{}
	p.onEntry = func(i, j int, value float64) {
		if p.pairs {
			value = math.NaN()
		}
		if !math.IsNaN(value) || p.info.Format == Triplets || p.pairs {
			cells, places = append(cells, Cell{Value: value}), append(places, [2]int{i, j})
		}
	}
	err = textfile.With(path, func(file *os.File) (err error) {
		_, info, err = p.read(file)
		return err
	})
	if err != nil {
		return nil, info, err
	}
	name := func(labels []string, places []int32, i int) string {
		if places != nil {
			i = int(places[i])
		}
		return label.At(labels, i)
	}
	for n, at := range places {
		cells[n].Row, cells[n].Column = name(p.rowLabels, p.rowPlaces, at[0]), name(p.columnLabels, p.columnPlaces, at[1])
		if math.IsInf(cells[n].Value, 0) {
			return nil, info, fault.Errorf(ErrContents, "%s: row %s, column %s is infinite", textfile.Name(path), quote(cells[n].Row), quote(cells[n].Column))
		}
	}
	return cells, info, nil
}
