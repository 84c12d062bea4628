package word2vec

import (
	"gonum.org/v1/gonum/floats"
)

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
