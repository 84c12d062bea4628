package format_test

import (
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data/format"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/model"
)

func TestWordVectorsAreAMatrix(t *testing.T) {
	x, words := Cells(4, 12, func(i, j int) float64 { return float64(2*(i-j)+1) / 8 }), []string{"the", `"`, "1984", "神,"}
	for _, extension := range []string{".vec", ".bin", ".glove"} {
		var file strings.Builder
		OK(t, model.NewVectors(x, words).Write(&file, extension))
		m, info, err := format.Parse(strings.NewReader(file.String()), nil)
		OK(t, err)
		if labels, _ := m.Labels(); info.Format != format.Vectors || !slices.Equal(labels, words) || !mat.Equal(m, x) {
			t.Errorf("%s is read as %s, with the rows %q", extension, info.Format, labels)
		}
		_, _, err = format.Parse(strings.NewReader(file.String()[:file.Len()-20]), nil)
		Fails(t, err, "read as word vectors")
	}
	for _, other := range []string{"3 2\n1 2\n4 5\n", "1 2\nu7 i9\nu8 i9\n", "a 1.5 2.5\nb 0.5 1.5\n"} {
		if _, info, _ := format.Parse(strings.NewReader(other), nil); info.Format == format.Vectors {
			t.Errorf("%q is read as vectors", other)
		}
	}
}

func TestATableIsNotRoundedAsVectorsAre(t *testing.T) {
	const cell = 50000.05271
	line := strings.Repeat(" 50000.05271", 10) + "\n"
	for text, want := range map[string]format.Format{
		"\t1\t2\n1\t50000.05271\t1.5\n2\t2.5\t3.5\n": format.Table, // as Write makes it
		"s1" + line + "s2" + line:                    format.Table,
		"2 2\nriver 50000.05271 1.5\nlake 2.5 3.5\n": format.Vectors,
	} {
		m, info, err := format.Parse(strings.NewReader(text), nil)
		if OK(t, err); info.Format != want || m.At(0, 0) != cell {
			t.Errorf("%q was read as %s, and starts with %v", text, info.Format, m.At(0, 0))
		}
	}
}
