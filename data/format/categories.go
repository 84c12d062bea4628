package format

import (
	"fmt"
	"math"
	"strings"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
)

const mostCategoryValues = 1000

// What a row has in the place of a value's number.
const (
	unknownValue = -1
	unseenValue  = -2 // that training never had
)

// category gathers the cells of a column whose values each become a column. Their letter case does not count.
type category struct {
	data.Category
	place   int
	fixed   bool // whether the values are a model's
	numbers map[string]int16
	rows    []int16
}

func newCategory(place int, name string, known map[int]data.Category) *category {
	c := &category{Category: data.Category{Name: name}, place: place, numbers: map[string]int16{}}
	if earlier, found := known[place]; found {
		c.Category, c.fixed = earlier, true
	}
	for n, value := range c.Values {
		c.numbers[strings.ToLower(value)] = int16(n)
	}
	return c
}

// add takes the next row's value, which is empty if it is unknown.
func (c *category) add(value string) error {
	n, seen := c.numbers[strings.ToLower(value)]
	switch {
	case value == "" || value == ".":
		n = unknownValue
	case seen:
	case c.fixed:
		n = unseenValue
	case len(c.Values) == mostCategoryValues:
		return fmt.Errorf("the column %s has over %d values, which is too many for a category", quote(c.Name), mostCategoryValues)
	default:
		n = int16(len(c.Values))
		c.numbers[strings.ToLower(value)], c.Values = n, append(c.Values, value)
	}
	c.rows = append(c.rows, n)
	return nil
}

// addCategory gives the matrix a column for each value, in their alphabetical order.
func (p *parser) addCategory(c *category) {
	order, unseen := indices.Ascending(c.Values), 0
	for i, n := range c.rows {
		if n == unseenValue {
			unseen++
		}
		for j, value := range order {
			switch {
			case n == unknownValue:
				p.add(i, p.columns+j, math.NaN())
			case int(n) == value:
				p.add(i, p.columns+j, 1)
			case p.Partial:
				p.add(i, p.columns+j, 0)
			}
		}
	}
	if unseen > 0 {
		p.note("%d rows have a %s that the model never saw, which counts for none of its values", unseen, quote(c.Name))
	}
	sorted := data.Category{Name: c.Name, Values: indices.Pick(c.Values, order)}
	p.columns, p.columnLabels = p.columns+len(order), append(p.columnLabels, sorted.Labels()...)
	p.reading.Categories = append(p.reading.Categories, sorted)
}
