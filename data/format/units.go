package format

import (
	"cmp"
	"strings"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
)

// ending is what another cell of the column needs after its number.
func (c column) ending() string {
	if c.unit == "%" {
		return c.unit
	}
	return c.suffix
}

// settleUnits records the units of a table that has been read, and holds them against those of Options.Like.
func (p *parser) settleUnits(l *layout, places []int) error {
	var filled []string
	for _, place := range places {
		c := l.column(place)
		if symbol := cmp.Or(strings.TrimSpace(c.suffix), c.unit); symbol != "" {
			p.reading.Units = append(p.reading.Units, data.Unit{Column: l.labelOf(place), Symbol: symbol})
		}
		if c.example != "" {
			filled = append(filled, l.labelOf(place))
		}
	}
	if !p.isLike(l) {
		return nil
	}
	return checkUnits(filled, p.reading.Units, p.like.Units, "in training")
}

// unitsClash lets a bare number go with any unit but a per cent sign.
func unitsClash(a, b string) bool {
	bare, perCent := a == "" || b == "", a == "%" || b == "%"
	return a != b && (!bare || perCent)
}

// checkUnits compares those columns in two tables.
func checkUnits(columns []string, own, earlier []data.Unit, where string) error {
	if own == nil && earlier == nil {
		return nil
	}
	symbols := map[string][2]string{}
	for side, units := range [2][]data.Unit{own, earlier} {
		for _, unit := range units {
			pair := symbols[label.Plain(unit.Column)]
			pair[side] = unit.Symbol
			symbols[label.Plain(unit.Column)] = pair
		}
	}
	for _, name := range columns {
		pair := symbols[label.Plain(name)]
		if unitsClash(pair[0], pair[1]) {
			return fault.Errorf(ErrAmbiguous, "the column %s has %s, and had %s %s; write both alike",
				quote(name), unitName(pair[0]), unitName(pair[1]), where)
		}
	}
	return nil
}

func unitName(symbol string) string {
	if symbol == "" {
		return "no unit"
	}
	return "the unit " + quote(symbol)
}
