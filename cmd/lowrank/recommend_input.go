package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/experiments/recommend"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

// basketLabel names the row of --items.
const basketLabel = "basket"

// readRows returns the rows to train on or to list for.
func (c *recommendCommand) readRows(ctx context.Context, names []string) (all recommend.Requests, info format.Info, err error) {
	if len(names) == 0 {
		all.Matrix, err = c.basket()
		return all, info, err
	}
	c.Blanks = cmp.Or(c.Blanks, format.Zero)
	c.followMissing(cmp.Or(c.saved, c.Init))
	all.Matrix, info, err = c.readBy(ctx, format.ReadEvents, c.input, names)
	if err != nil {
		return all, info, err
	}
	all.Seen = info.Unfiltered
	if c.saved != nil {
		all, err = c.matchSaved(all, inputName(names))
	}
	return all, info, err
}

func (c *recommendCommand) savedLabels() []string {
	_, columns := c.saved.Decoder.Dims()
	return label.All(c.saved.ColumnLabels, columns)
}

// basket is one row in the saved model's columns.
func (c *recommendCommand) basket() (*data.Matrix, error) {
	labels, b := c.savedLabels(), data.NewBuilder(0)
	for i, item := range c.items {
		c.items[i] = strings.TrimSpace(item)
	}
	b.MergeBy(data.Last)
	for _, place := range indices.Find(labels, c.items) {
		if place >= 0 {
			b.Add(0, place, 1)
		}
	}
	c.noteUnknown("--items", c.items)
	m, err := b.Build(1, len(labels))
	if err != nil {
		return nil, err
	}
	return m.WithLabels([]string{basketLabel}, labels)
}

// noteUnknown tells of the columns that the saved model lacks, and reports whether it lacks all.
func (c *recommendCommand) noteUnknown(source string, columns []string) (all bool) {
	unknown := indices.Lacking(c.savedLabels(), columns)
	switch len(unknown) {
	case 0:
		return false
	case len(columns):
		c.notice("%s: none of its columns (such as %q) is among the model's (such as %q), so the lists are the popular columns",
			source, unknown[0], c.savedLabels()[0])
		return true
	}
	c.notice("%s: %d of %d columns are unknown to the model and were left out, such as %q",
		source, len(unknown), len(columns), unknown[0])
	return false
}

// matchSaved empties the rows if the saved model knows none of their columns.
func (c *recommendCommand) matchSaved(all recommend.Requests, name string) (recommend.Requests, error) {
	_, columns := all.Matrix.Labels()
	if columns == nil || c.saved.ColumnLabels == nil {
		_, _, err := c.saved.Align(all.Matrix)
		return all, about(name, err)
	}
	if !c.noteUnknown(textfile.Name(name), columns) {
		return all, nil
	}
	rows := label.Of(all.Matrix)[0]
	empty, err := data.NewBuilder(0).Build(len(rows), len(c.saved.ColumnLabels))
	if err == nil {
		empty, err = empty.WithLabels(rows, c.saved.ColumnLabels)
	}
	return recommend.Requests{Matrix: empty}, err
}

// catalogue returns the columns that can be listed, and where they come from.
func (c *recommendCommand) catalogue(m *data.Matrix) (labels []string, source string) {
	if c.saved != nil && c.saved.ColumnLabels != nil {
		return c.saved.ColumnLabels, "the model"
	}
	return label.Of(m)[1], "INPUT"
}

func (c *recommendCommand) readTest(ctx context.Context, m *data.Matrix, info format.Info) (*data.Matrix, error) {
	test, read, err := c.read(ctx, c.forTest(info), c.test)
	if err != nil {
		return nil, err
	}
	name, known, tested, sources := textfile.Name(c.test), label.Of(m), label.Of(test), [2]string{"INPUT"}
	if read.Unfiltered != nil {
		c.notice("%s: --min-count applies here too, and left out %d entries", name, read.Unfiltered.NonZeros()-test.NonZeros())
	}
	known[1], sources[1] = c.catalogue(m)
	for side, kind := range []string{"rows", "columns"} {
		unknown := indices.Lacking(known[side], tested[side])
		if len(unknown) == len(tested[side]) {
			return nil, fmt.Errorf("%s: none of its %s (such as %q) is among those of %s (such as %q)",
				name, kind, unknown[0], sources[side], known[side][0])
		}
		if i := indices.Repeated(known[side]); i >= 0 && !slices.Equal(known[side], tested[side]) {
			return nil, fmt.Errorf("%s has several %s labelled %q, so those of %s cannot be matched to them; give each its own label",
				sources[side], kind, known[side][i], name)
		}
		if len(unknown) > 0 {
			c.notice("%s: %d of %d %s are not in %s, such as %q; %s", name, len(unknown),
				len(tested[side]), kind, sources[side], unknown[0],
				[]string{"they get the popular columns", "their entries count as missed"}[side])
		}
	}
	return test, nil
}

func (c *recommendCommand) readFilters(m *data.Matrix) (err error) {
	var badOnly, badExclude error
	c.filter.Only, badOnly = c.readFilter(m, c.only, true)
	c.filter.Exclude, badExclude = c.readFilter(m, c.exclude, false)
	return cmp.Or(badOnly, badExclude)
}

// readFilter returns nil if there is no file.
func (c *recommendCommand) readFilter(m *data.Matrix, path string, needsOne bool) ([]string, error) {
	if path == "" {
		return nil, nil
	}
	labels, err := format.ReadLabels(path, c.Encoding)
	if err != nil {
		return nil, err
	}
	known, source := c.catalogue(m)
	unknown := indices.Lacking(known, labels)
	if needsOne && len(unknown) == len(labels) {
		return nil, fmt.Errorf("%s names no column of %s; it needs one label a line", textfile.Name(path), source)
	}
	if len(unknown) > 0 {
		c.notice("%s: %d of %d labels are no column of %s, such as %q", textfile.Name(path),
			len(unknown), len(labels), source, unknown[0])
	}
	return labels, nil
}
