package format

import (
	"fmt"
	"testing"

	. "github.com/lowrank-go/lowrank/internal/testkit"
)

func npyFile(header, cells string) string {
	return fmt.Sprintf("\x93NUMPY\x01\x00%c\x00%s\n%s", len(header)+1, header, cells)
}

func TestPicturesBecomeRows(t *testing.T) {
	const byRows, byColumns = "\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b\x0c", "\x01\x07\x04\x0a\x02\x08\x05\x0b\x03\x09\x06\x0c"
	const idx = "\x00\x00\x08\x03\x00\x00\x00\x02\x00\x00\x00\x02\x00\x00\x00\x03" + byRows
	for _, file := range []string{
		idx,
		npyFile("{'descr': '|u1', 'fortran_order': False, 'shape': (2, 2, 3), }", byRows),
		npyFile("{'descr': '|u1', 'fortran_order': False, 'shape': (2, 2, 3, 1), }", byRows),
		npyFile("{'descr': '|u1', 'fortran_order': True, 'shape': (2, 2, 3), }", byColumns),
	} {
		if info := check(t, file, nil, Rows([]float64{1, 2, 3, 4, 5, 6}, []float64{7, 8, 9, 10, 11, 12}), "", ""); info.Picture != [2]int{2, 3} {
			t.Errorf("%q has pictures of %v", file, info.Picture)
		}
	}
	_, _, err := parse(idx[:len(idx)-1], nil)
	Fails(t, err, "truncated")
	_, _, err = parse("\x00\x00\x08\x01\x00\x00\x00\x02\x07\x03", nil)
	Fails(t, err, "MNIST's labels")
}
