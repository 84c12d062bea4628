package format

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lowrank-go/lowrank/data"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
)

func TestWhatIsWrittenReadsBack(t *testing.T) {
	folder := t.TempDir()
	label := rapid.SampledFrom([]string{"a", "b c", "12", "-1", "=1+1", "'=x", "<b>", "神", "x,y", "x;y", `q"q`, "#tag", "nan", "1,5", "user", "item"})
	rapid.Check(t, func(t *rapid.T) {
		rows, columns := rapid.SliceOfN(label, 1, 6).Draw(t, "rows"), rapid.SliceOfN(label, 1, 6).Draw(t, "columns")
		want := Random(Rand(t), len(rows), len(columns), 0.6)
		extension := rapid.SampledFrom([]string{".mtx", ".mtx.gz", ".npz", ".npy", ".csv", ".TSV"}).Draw(t, "extension")
		path := filepath.Join(folder, "m"+extension)
		OK(t, Write(path, Must(Must(data.From(want)).WithLabels(rows, columns))))
		got, _, err := Read(path, nil)
		OK(t, err)
		Same(t, "cells", got, want, 0)
		if gotRows, gotColumns := got.Labels(); extension != ".npy" && (!slices.Equal(gotRows, rows) || !slices.Equal(gotColumns, columns)) {
			t.Fatalf("labels %q and %q", gotRows, gotColumns)
		}
	})
}

func TestFormulasStayTextInCSV(t *testing.T) {
	path := filepath.Join(t.TempDir(), "m.csv")
	OK(t, Write(path, Must(Stored(Vector(-1, 2), 0).WithLabels([]string{"=1+1"}, []string{"@x", "<b>"}))))
	if got := string(Must(os.ReadFile(path))); got != ",'@x,<b>\n'=1+1,-1,2\n" {
		t.Fatalf("wrote %q", got)
	}
}

// Every later release must read these files as they are.
func TestMatricesOfFormatVersion1(t *testing.T) {
	for _, name := range []string{"matrix.mtx", "matrix.npz", "matrix.csv"} {
		contents := string(Must(os.ReadFile(filepath.Join("testdata", "v1", name))))
		check(t, contents, nil, Rows([]float64{1.5, 0, 2}, []float64{0, -3, 1e-20}), "神|=1+1", "x|y z|<b>")
	}
}

func fuzz(f *testing.F, format Format, seeds ...string) {
	f.Helper()
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, contents []byte) {
		// The limit keeps a huge but possible shape from taking the machine's memory.
		m, _, err := parse(string(contents), &Options{Format: format, MemoryLimit: 1 << 22})
		if err != nil {
			return
		}
		defer m.Close()
		rows, _ := m.Dims()
		if _, err := data.New(Must(m.Gather([]int{rows - 1, 0}))); err != nil {
			t.Fatalf("read an invalid matrix: %v", err)
		}
	})
}

func files(pattern string) (contents []string) {
	for _, path := range Must(filepath.Glob(pattern)) {
		contents = append(contents, string(Must(os.ReadFile(path))))
	}
	return contents
}

func FuzzMatrixMarket(f *testing.F) {
	fuzz(f, MatrixMarket, append(files("testdata/v1/*.mtx"), banner+"array real skew-symmetric\n3 3\n1\n2\n3\n")...)
}
func FuzzNPY(f *testing.F)        { fuzz(f, NPY, files("testdata/numpy/*.npy")...) }
func FuzzNPZ(f *testing.F)        { fuzz(f, NPZ, files("testdata/*/*.npz")...) }
func FuzzSVMLight(f *testing.F)   { fuzz(f, SVMLight, "1 qid:7 1:2.5 3:-1 # more\n-1\n") }
func FuzzDictionary(f *testing.F) { fuzz(f, Dictionary, "神兽 300 n\n魔术,200\n") }
func FuzzTable(f *testing.F) {
	fuzz(f, Table, "Title\n;x;y\na;1,5;2\nb;;4\n", "\"x\" \"y\"\n\"a\" 1 2\n")
}
func FuzzTriplets(f *testing.F) { fuzz(f, Triplets, "user,item,rating\n1,2,3\n", "1::2::3::4\n") }

func FuzzAnyFormat(f *testing.F) {
	fuzz(f, "", strings.Split("sep=;\na;b;1\nc;d;2\n\x00,x\na,1\n\x001 1:2\n\x00神兽 3\n\x00id,2019,2020\n1,2,3\n", "\x00")...)
}
