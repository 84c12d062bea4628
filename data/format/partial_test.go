package format

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/data"
	. "github.com/lowrank-go/lowrank/internal/testkit"
)

func TestUnknownCellsAndKnownZeros(t *testing.T) {
	for name, text := range map[string]string{
		"table": ",1,2,3\n1,0,NA,4\n2,,2.5,0\n", "semicolons": ";1;2;3\r\n1;0;#N/A;4\r\n2;?;2,5;0\r\n",
		"triplets": "user,item,rating\n2,3,0\n1,1,0\n1,2,NaN\n1,3,3\n2,2,2.5\n1,3,5\n",
		"mtx":      "%%MatrixMarket matrix coordinate real general\n2 3 5\n1 1 0\n1 2 nan\n1 3 4\n2 2 2.5\n2 3 0\n",
	} {
		for _, limit := range []int64{0, 1 << 30} {
			m, _, err := Parse(strings.NewReader(text), &Options{Partial: true, MemoryLimit: limit})
			OK(t, err)
			var table strings.Builder
			if OK(t, Encode(&table, m, Table)); table.String() != ",1,2,3\n1,0,NA,4\n2,NA,2.5,0\n" || m.NonZeros() != 4 {
				t.Errorf("%s was read as %d known cells:\n%s", name, m.NonZeros(), &table)
			}
			m.Close()
		}
	}
}

func TestRepeats(t *testing.T) {
	for merge, want := range map[data.Merge][]float64{data.Sum: {6, 2}, data.Mean: {2, 1}, data.Last: {0, 2}} {
		for _, limit := range []int64{0, 1 << 30} {
			m, _, err := Parse(strings.NewReader("user,item,rating\na,x,4\na,y,0\na,x,2\na,y,2\na,x,0\n"), &Options{Repeats: merge, MemoryLimit: limit})
			OK(t, err)
			Same(t, string(merge), m, Vector(want...), 0)
			m.Close()
		}
	}
}

func TestCellsKeepTheirOrder(t *testing.T) {
	for text, want := range map[string]string{
		"user,item,rating\n9,b,1\n2,a,\n9,b,0\n": "[{9 b 1} {2 a NaN} {9 b 0}]", "user,item\n9,b\n2,a\n": "[{9 b NaN} {2 a NaN}]",
	} {
		cells, _, err := ReadCells(File(t, "cells.csv", text), nil)
		if OK(t, err); fmt.Sprint(cells) != want {
			t.Errorf("%q gave %v", text, cells)
		}
	}
}
