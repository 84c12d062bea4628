package format

import (
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/data/internal/sheet"
)

// codes are those of Options.Missing. One that is a number stands for that value however it is written, and in any format.
type codes struct {
	texts   []string
	numbers []float64
	met     int
}

func newCodes(missing string) (c codes) {
	for _, code := range sheet.List(missing) {
		value, isNumber := readNumber(code, '.')
		if !isNumber {
			value, isNumber = readNumber(code, ',')
		}
		if isNumber {
			c.numbers = append(c.numbers, value)
		} else {
			c.texts = append(c.texts, code)
		}
	}
	return c
}

// unknown returns NaN for a value that is a code.
func (c *codes) unknown(value float64) float64 {
	if !slices.Contains(c.numbers, value) {
		return value
	}
	c.met++
	return math.NaN()
}
