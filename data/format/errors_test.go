package format

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/lowrank-go/lowrank/data"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
)

func TestErrorsHaveKinds(t *testing.T) {
	for text, kind := range map[string]error{"a,b\n1,2\n3,4,5,6\n": ErrContents, "1,2,3\n4,5,6\n": ErrAmbiguous, "a,b\n\xff\xfe,2\n": ErrEncoding} {
		if _, _, err := Parse(strings.NewReader(text), nil); !errors.Is(err, kind) || !errors.Is(err, ErrContents) {
			t.Errorf("%q gave %v", text, err)
		}
	}
	broken := errors.New("the line is down")
	if _, _, err := Parse(iotest.ErrReader(broken), nil); !errors.Is(err, broken) || errors.Is(err, ErrContents) {
		t.Errorf("a failing reader gave %v", err)
	}
	_, _, err := Parse(strings.NewReader("%%MatrixMarket matrix coordinate real general\n9000000 9000000 80000000000000\n"), nil)
	if short, ok := errors.AsType[*data.MemoryError](err); !ok || short.Need <= short.Have {
		t.Errorf("a huge header gave %v", err)
	}
}

func TestAStreamReadsBack(t *testing.T) {
	x := Counts(Seeded(1), 7, 5, 2)
	for _, format := range []Format{MatrixMarket, NPZ, NPY, Table} {
		var stream bytes.Buffer
		OK(t, Encode(&stream, x, format))
		m, _, err := Parse(&stream, nil)
		OK(t, err)
		Same(t, string(format), m, x, 0)
	}
}
