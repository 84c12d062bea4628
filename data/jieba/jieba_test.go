package jieba

import (
	"testing"

	"github.com/lowrank-go/lowrank/data/format"
	. "github.com/lowrank-go/lowrank/internal/testkit"
)

func TestShapes(t *testing.T) {
	for least, want := range map[float64][3]int{Full: {3180, 2986, 23630}, Small: {735, 703, 1738}} {
		m, _, err := Read(&format.Options{MinCount: least})
		OK(t, err)
		if rows, columns := m.Dims(); [3]int{rows, columns, m.NonZeros()} != want {
			t.Errorf("from %g: %d x %d with %d entries, want %v", least, rows, columns, m.NonZeros(), want)
		}
	}
}
