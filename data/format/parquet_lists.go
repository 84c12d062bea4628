package format

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/data/internal/sheet"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
)

// chooseList returns the column of lists that holds the rows, or nil if the other columns do.
func (p *parser) chooseList(file *sheet.Parquet) (*sheet.Field, error) {
	lists := slices.DeleteFunc(slices.Clone(file.Lists), func(list *sheet.Field) bool { return list.Text })
	names := sheet.NamesOf(lists)
	holdsValues := func(f *sheet.Field) bool { return !f.Text && !f.Index && !namesLabels(f.Name) }
	hasValues := slices.ContainsFunc(file.Fields, holdsValues)
	fractions := slices.IndexFunc(lists, func(list *sheet.Field) bool { return !list.IsWhole() })
	switch at := slices.Index(names, p.Array); {
	case at >= 0:
		return lists[at], nil
	case slices.Contains(file.Vectors, p.Array), file.Vectors != nil && p.Array == "" && p.Columns == "" && p.Drop == "":
		return nil, fmt.Errorf("the column %s holds Spark's vectors; turn it into lists with pyspark.ml.functions.vector_to_array", quote(file.Vectors[0]))
	case p.Array != "":
		return nil, fault.Settingf("there is no column %s with lists of numbers; the file has %.40q", quote(p.Array), names)
	case hasValues && fractions >= 0 && p.Format == "" && p.Columns+p.Drop+p.Keep+p.Categories == "":
		return nil, listsOrColumns(names[fractions], file.Fields[slices.IndexFunc(file.Fields, holdsValues)].Name)
	case hasValues || p.Columns != "" || p.Format == Triplets || lists == nil:
		return nil, nil
	case len(lists) > 1:
		return nil, fault.Errorf(ErrAmbiguous, "the columns %.40q each hold lists of numbers; choose one with Options.Array", names)
	}
	return lists[0], nil
}

// readList takes each list for a row. The index labels them, or else a column with a name like id, or else the first of text.
func (p *parser) readList(file *sheet.Parquet, list *sheet.Field) error {
	if p.Columns+p.Drop+p.Keep+p.Categories != "" {
		return fault.Settingf("the rows are the lists in %s, so there are no columns to choose or to drop", quote(list.Name))
	}
	if list.IsWhole() && idsName(list.Name) && p.Array == "" {
		return fault.Errorf(ErrAmbiguous, "the lists in %s seem to hold ids, which are no values; save a row for each pair, "+
			"or take them for values with Options.Array=%s", quote(list.Name), quote(list.Name))
	}
	p.info.Format, p.frame = Table, nil
	class, err := p.classPlace(&layout{header: file.Names(), width: len(file.Fields)})
	if err != nil {
		return err
	}
	labels := p.listLabels(file, class)
	var others []string
	for place, field := range slices.Concat(file.Fields, file.Lists) {
		if field != list && place != class && !slices.Contains(labels, place) {
			others = append(others, field.Name)
		}
	}
	if others != nil && p.Array == "" {
		p.note("the rows are the lists in %s, and the columns %.40q were left out", quote(list.Name), others)
	}
	if err := p.readLists(file, file.Column(list)); err != nil {
		return fmt.Errorf("column %s: %w", quote(list.Name), err)
	}
	return file.Each(append([]int{class}, labels...), func(r record) error {
		if class >= 0 {
			p.info.Classes = append(p.info.Classes, tidyID(r.Cells[class]))
		}
		return p.addRowLabel(r, labels)
	})
}

func (p *parser) listLabels(file *sheet.Parquet, class int) []int {
	if p.RowLabels == No {
		return nil
	}
	if levels := indexLevels(file); levels != nil {
		return levels
	}
	for _, labels := range []func(f *sheet.Field) bool{
		func(f *sheet.Field) bool { return namesLabels(f.Name) },
		func(f *sheet.Field) bool { return f.Text },
	} {
		for place, field := range file.Fields {
			if labels(field) && !field.Partition && place != class {
				return []int{place}
			}
		}
	}
	return nil
}

// readLists adds the elements of all lists, which must have the length of the first.
func (p *parser) readLists(file *sheet.Parquet, c *sheet.Column) error {
	cells := numbers{mark: '.'}
	var read []float64
	row, length := -1, 0
	endRow := func() error {
		if row == 0 {
			return p.claim(file.Rows, length, float64(file.Rows)*float64(length))
		}
		if row > 0 && length != p.columns {
			return fmt.Errorf("row %d has %d numbers, and the first has %d", row+1, length, p.columns)
		}
		return p.builder.Err()
	}
	for {
		values, err := c.Next(math.MaxInt)
		if errors.Is(err, sheet.ErrEnd) && row+1 == file.Rows {
			return endRow()
		}
		if err != nil {
			return err
		}
		read = slices.Grow(read[:0], len(values))[:len(values)]
		done, failed := cells.readColumn(c, read, values)
		for i := range values {
			if values[i].RepetitionLevel() == 0 {
				if err := endRow(); err != nil {
					return err
				}
				row, length = row+1, 0
			}
			if i == done {
				return cellError(row, length, failed)
			}
			p.add(row, length, read[i])
			length++
		}
	}
}
