package format_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/data/format"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
)

func TestClassesAreReadAsUsersSaveThem(t *testing.T) {
	m := Must(Stored(Rows([]float64{1}, []float64{2}, []float64{3}), 0).WithLabels([]string{"p", "q", "r"}, nil))
	for _, text := range []string{
		"7\n8\n7", "\ufeffclass\r\n7\r\n\r\n8\r\n7\r\n", "7.0\n8.0\n7.0\n", "\"7\"\n\"8\"\n\"7\"\n", "\x00\x00\x08\x01\x00\x00\x00\x03\x07\x08\x07",
		"r,7\nq,8\np,7\n", "row;class\nq;8\n;\np;7\nr;7\n", ",0\np,7\nq,8\nr,7\ns,9\n", "p\t7\nq\t8\nr\t7\n",
	} {
		if got, err := format.ReadClasses(File(t, "classes", text), "", m); err != nil || !slices.Equal(got, []string{"7", "8", "7"}) {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
	for text, phrase := range map[string]string{
		"a\nb\n": "2 classes for 3 rows", "a\nb\na\nb\n": "4 classes for 3 rows", "p,a\nq,b\ns,a\n": `no class for the row "r"`, "p,a\nq,b\np,b\nr,a\n": "two classes",
	} {
		_, err := format.ReadClasses(File(t, "classes", text), "", m)
		Fails(t, err, phrase)
	}
}

func TestAColumnOfClassesIsNoPartOfTheMatrix(t *testing.T) {
	for _, column := range []string{"Kind", "2"} {
		m, info, err := format.Parse(strings.NewReader("a,kind,b\n1,0,2\n3,1,4\n5,,6\n"), &format.Options{ClassColumn: column})
		OK(t, err)
		Same(t, "matrix", m, Rows([]float64{1, 2}, []float64{3, 4}, []float64{5, 6}), 0)
		if !slices.Equal(info.Classes, []string{"0", "1", ""}) {
			t.Errorf("the classes are %q", info.Classes)
		}
	}
}

func FuzzClasses(f *testing.F) {
	f.Add("row,class\np,a\nq,b\n")
	m := Must(Stored(Rows([]float64{1}, []float64{2}), 0).WithLabels([]string{"p", "q"}, nil))
	f.Fuzz(func(t *testing.T, text string) {
		if classes, err := format.ReadClasses(File(t, "classes", text), "", m); err == nil && len(classes) != 2 {
			t.Errorf("%d classes for 2 rows", len(classes))
		}
	})
}

func TestClassesWithPandasIndexFitRowsWithoutLabels(t *testing.T) {
	m := Stored(Rows([]float64{1}, []float64{2}, []float64{3}), 0)
	if got := Must(format.ReadClasses(File(t, "classes", ",y\n0,a\n1,b\n2,a\n"), "", m)); !slices.Equal(got, []string{"a", "b", "a"}) {
		t.Errorf("the classes are %q", got)
	}
	_, err := format.ReadClasses(File(t, "classes", ",y\n2,a\n0,b\n1,a\n"), "", m)
	Fails(t, err, "the rows have no labels")
}

// singles is an .npy file of float32.
func singles(shape string, values ...float32) []byte {
	header := "{'descr': '<f4', 'fortran_order': False, 'shape': " + shape + ", }\n"
	start := slices.Concat([]byte("\x93NUMPY\x01\x00"), []byte{byte(len(header)), 0}, []byte(header))
	return Must(binary.Append(start, binary.LittleEndian, values))
}

func TestAnArrayOfClassesBesideTheMatrix(t *testing.T) {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	Must(Must(archive.Create("x.npy")).Write(singles("(2, 2)", 1, 2, 3, 4)))
	Must(Must(archive.Create("y.npy")).Write(singles("(2,)", 7, 8)))
	OK(t, archive.Close())
	m, info, err := format.Parse(&file, &format.Options{ClassColumn: "y"})
	OK(t, err)
	Same(t, "matrix", m, Rows([]float64{1, 2}, []float64{3, 4}), 0)
	if !slices.Equal(info.Classes, []string{"7", "8"}) {
		t.Errorf("the classes are %q", info.Classes)
	}
}

func TestACodeForUnknownIsMatchedAtTheFilesPrecision(t *testing.T) {
	m, _, err := format.Parse(bytes.NewReader(singles("(2, 2)", 1, -999.9, 1e20, 4)), &format.Options{Missing: "-999.9,1e20", Blanks: format.Zero})
	OK(t, err)
	Same(t, "float32", m, Rows([]float64{1, 0}, []float64{0, 4}), 0)
	m, _, err = format.Parse(strings.NewReader("a,b\n0.5,99999999\n1.5,100000000\n"), &format.Options{Missing: "99999999", Blanks: format.Zero})
	OK(t, err)
	Same(t, "text", m, Rows([]float64{0.5, 0}, []float64{1.5, 1e8}), 0)
}

func TestAColumnThatCountsTheRowsIsLeftOut(t *testing.T) {
	for step, want := range map[int]bool{1: true, 2: false} {
		text := ",n,x\n"
		for i := range 30 {
			text += fmt.Sprintf("%d,%d,%d.5\n", i, i*step, i%7)
		}
		m, info, err := format.Parse(strings.NewReader(text), nil)
		OK(t, err)
		if _, columns := m.Dims(); (columns == 1) != want {
			t.Errorf("in steps of %d, the notes are %q", step, info.Notes)
		}
	}
}
