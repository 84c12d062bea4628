package format

import (
	"math"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/data/internal/sheet"
)

// codes are those of Options.Missing. One that is a number stands for that value however it is written, and in any format.
type codes struct {
	texts   []string
	numbers []float64
}

func newCodes(missing string) (c codes) {
	for _, code := range sheet.List(missing) {
		value, isNumber := readNumber(code, '.')
		if !isNumber {
			value, isNumber = readNumber(code, ',')
		}
		if !isNumber {
			c.texts = append(c.texts, code)
			continue
		}
		c.numbers = append(c.numbers, value)
	}
	return c
}

// addRounded also takes each number as a file of float32 holds it.
func (c *codes) addRounded() {
	for _, code := range c.numbers {
		if rounded := float64(float32(code)); rounded != 0 && !math.IsInf(rounded, 0) {
			c.numbers = append(c.numbers, rounded)
		}
	}
}

// unknown returns NaN for a value that is a code.
func (c *codes) unknown(value float64) float64 {
	if !slices.Contains(c.numbers, value) {
		return value
	}
	return math.NaN()
}

// class tidies a cell that names one, and is empty if that is unknown. A dash or "none" may well be a class.
func (c *codes) class(cell string) string {
	value, isNumber := readNumber(cell, '.')
	if isNumber && slices.Contains(c.numbers, value) || slices.Contains(c.texts, cell) {
		return ""
	}
	switch strings.ToLower(strings.TrimPrefix(cell, "#")) {
	case "na", "n/a", "nan", "null", "<na>", "?":
		return ""
	}
	return tidyID(cell)
}
