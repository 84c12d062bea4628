package word2vec

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

const (
	sigmoidRange = 12 // beyond it, σ is 0 or 1 to five digits
	sigmoidSteps = 16 // to a unit
)

// sigmoidTable holds σ(x) and its integral log(1 + e^x), for linear interpolation.
type sigmoidTable [2*sigmoidRange*sigmoidSteps + 2]struct{ sigmoid, softplus float32 }

func newSigmoidTable() *sigmoidTable {
	var t sigmoidTable
	for i := range t {
		e := math.Exp(float64(i)/sigmoidSteps - sigmoidRange)
		t[i].sigmoid, t[i].softplus = float32(e/(1+e)), float32(math.Log1p(e))
	}
	return &t
}

// at passes a NaN on in softplus, so that it shows in the loss.
func (t *sigmoidTable) at(x float32) (sigmoid, softplus float32) {
	if x <= -sigmoidRange {
		return 0, 0
	}
	if !(x < sigmoidRange) {
		return 1, x
	}
	place := (x + sigmoidRange) * sigmoidSteps
	i := int(place)
	low, high, part := t[i], t[i+1], place-float32(i)
	return low.sigmoid + part*(high.sigmoid-low.sigmoid), low.softplus + part*(high.softplus-low.softplus)
}

// aliasTable draws from a fixed distribution with one look-up (Walker's method).
type aliasTable []struct {
	threshold uint32
	alias     int32
}

func newAliasTable(weights []float64) aliasTable {
	t := make(aliasTable, len(weights))
	shares := floats.ScaleTo(make([]float64, len(t)), float64(len(t))/floats.Sum(weights), weights)
	var under, over []int32
	file := func(i int32) {
		if shares[i] < 1 {
			under = append(under, i)
		} else {
			over = append(over, i)
		}
	}
	for i := range t {
		t[i].alias = int32(i)
		file(int32(i))
	}
	for len(under) > 0 && len(over) > 0 {
		small, large := under[len(under)-1], over[len(over)-1]
		under, over = under[:len(under)-1], over[:len(over)-1]
		t[small].threshold, t[small].alias = uint32(shares[small]*(1<<32)), large
		shares[large] -= 1 - shares[small]
		file(large)
	}
	return t
}

func (t aliasTable) draw(random uint64) int32 {
	i := int32((random >> 32) * uint64(len(t)) >> 32)
	slot := t[i]
	if uint32(random) >= slot.threshold {
		i = slot.alias
	}
	return i
}
