package format

import (
	"archive/zip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/internal/weigh"
)

const cases = "testdata/cases/"

func TestFilesThatMislead(t *testing.T) {
	for _, c := range []struct {
		file    string
		options Options
		want    string // format, shape and sum
		note    string
	}{
		{"stray-quotes.tsv", Options{}, "triplets 5x4 15", ""},
		{"two-text-columns.csv", Options{}, "table 5x3 209.3", "Options.Format=triplets"},
		{"terms.csv", Options{}, "table 4x4 34", "Options.Columns=doc,book,data"},
		{"large-last-column.csv", Options{}, "table 5x4 2650012321", ""},
		{"long-ids.csv", Options{}, "triplets 3x3 13", ""},
		{"isbn.csv", Options{}, "triplets 3x3 24", "Options.Format=table"},
		{"text-column-with-na.csv", Options{}, "table 4x4 176.2", "Options.RowLabels=no"},
		{"booleans.csv", Options{}, "table 3x3 6", ""},
		{"events.csv", Options{Columns: "visitorid,ItemID"}, "triplets 3x3 5", ""},
		{"name-before-value.tsv", Options{Columns: "1,2,4"}, "triplets 3x2 331", ""},
		{"annotated-counts.tsv", Options{Format: Table, Drop: "Start,End,Length"}, "table 4x3 252", "Chr, Strand"},
		{"bang-comments.txt", Options{Comment: "!"}, "table 4x3 68.5", "10 lines"},
		{"docword.txt", Options{Skip: 3, Format: Triplets}, "triplets 3x4 11", "3 lines"},
		{"user-dictionary.txt", Options{}, "dictionary 3x3 16", "2 words have no frequency"},
		{"gbk-four-bytes.csv", Options{Encoding: "gbk"}, "triplets 3x2 5", ""},
	} {
		m, info, err := Read(cases+c.file, &c.options)
		OK(t, err)
		s, notes := Must(weigh.Summarize(m)), strings.Join(info.Notes, "\n")
		if got := fmt.Sprintf("%s %dx%d %.10g", info.Format, s.Rows, s.Columns, s.Sum); got != c.want || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%s: %s, with the notes %q", c.file, got, notes)
		}
	}
	for file, cure := range map[string]string{
		"events.csv": "Options.Columns=visitorid,itemid", "name-before-value.tsv": "Options.Columns=1,2,4", "annotated-counts.tsv": "Options.Drop=Start",
		"bang-comments.txt": "Options.Comment='!'", "docword.txt": "Options.Skip=3", "mtx-folder": "matrix.mtx, and give its labels (barcodes.tsv, genes.tsv) with Options.RowNames",
	} {
		_, _, err := Read(cases+file, nil)
		Fails(t, err, cure)
	}
	if _, _, err := Read(cases+"gbk-four-bytes.csv", &Options{Encoding: "shift_jis"}); !errors.Is(err, ErrEncoding) {
		t.Errorf("bytes of another encoding: %v", err)
	}
}

func TestQuoteMarks(t *testing.T) {
	column := Vector(1, 2, 3).T()
	for labels, want := range map[[3]string]string{
		{`"Big Al" Jones`, `owls`, `Remix 12"`}:   `"Big Al" Jones|owls|Remix 12"`,
		{`"Big Al`, `owls`, `Remix 12"`}:          `"Big Al|owls|Remix 12"`,
		{`"Big Al`, `"a, b"`, `"never closed`}:    `"Big Al|a, b|"never closed`,
		{`"a ""b"""`, `"a "b" c"`, `"c "d""`}:     `a "b"|a "b" c|c "d"`,
		{"\"a\nb\"", "\"c, d\n\ne, f\"", `"g"  `}: "a\nb|c, d\n\ne, f|g",
	} {
		text := fmt.Sprintf("user,item,count\n%s,x,1\n%s,x,2\n%s,x,3\n", labels[0], labels[1], labels[2])
		check(t, text, nil, column, want, "x")
	}
	const doubtful = "user,item,count\n\"a,x,1\nb\",x,2\n"
	if info := check(t, doubtful, nil, Vector(1, 2).T(), `"a|b"`, "x"); len(info.Notes) != 1 || !strings.Contains(info.Notes[0], "Options.Quotes=yes") {
		t.Errorf("notes: %q", info.Notes)
	}
	check(t, doubtful, &Options{Quotes: Yes}, Vector(2), "a,x,1\nb", "x")
	check(t, "user,item,count\n\"a\",x,1\n", &Options{Quotes: No}, Vector(1), `"a"`, "x")
}

func TestOptionsOverruleTheRules(t *testing.T) {
	check(t, ",x,y\n#a,1,2\nb,3,4\nTotal,4,6\nc,,\n", &Options{Strict: true, Blanks: Zero}, Rows([]float64{1, 2}, []float64{3, 4}, []float64{4, 6}, []float64{0, 0}), "#a|b|Total|c", "x|y")
	check(t, "a,b\nTRUE,FALSE\nFALSE,TRUE\nTRUE,TRUE\n", &Options{Format: Table}, Rows([]float64{1, 0}, []float64{0, 1}, []float64{1, 1}), "", "a|b")
	check(t, "\"p, q\",who\nx,a\ny,b\n", &Options{Columns: `who,"p, q"`}, Rows([]float64{1, 0}, []float64{0, 1}), "a|b", "x|y")
	check(t, "山水\n河水\n", nil, Vector(1, 1).T(), "山|河", "水")
	for options, phrase := range map[Options]string{
		{Columns: "user,thing"}: `no column "thing"`, {Columns: "1"}: "takes the row", {Columns: "1,1"}: "twice",
		{Columns: "1,2", Drop: "3"}: "is for triplets", {Format: Triplets, Drop: "3"}: "do not apply", {Drop: "9"}: "from 1 to 3",
	} {
		_, _, err := parse("user,item,count\na,x,1\n", &options)
		Fails(t, err, phrase)
	}
}

func TestLabelFiles(t *testing.T) {
	const folder = cases + "mtx-folder/"
	text, genes, barcodes := string(Must(os.ReadFile(folder+"matrix.mtx"))), folder+"genes.tsv", folder+"barcodes.tsv"
	want := Rows([]float64{2, 0, 0, 3}, []float64{1, 4, 0, 0}, []float64{0, 0, 1, 0})
	check(t, text, &Options{RowNames: genes, ColumnNames: barcodes, Transpose: true}, want.T(), "AAAC-1|AAAG-1|AACC-1|AAGG-1", "G1|G2|G3")
	check(t, "7 3 1\n8 1 2\n", &Options{Format: Triplets, ColumnNames: genes}, Rows([]float64{0, 1}, []float64{2, 0}), "7|8", "G1|G3")
	_, _, err := parse(text, &Options{RowNames: barcodes})
	Fails(t, err, "4 labels for 3 rows", "swap")
	_, _, err = parse("7 4 1\n", &Options{Format: Triplets, ColumnNames: genes})
	Fails(t, err, `id "4"`, "3 lines")
}

// pandas and pyarrow wrote these files, by testdata/parquet/make.py.
func TestParquet(t *testing.T) {
	paths := Must(filepath.Glob("testdata/parquet/*.parquet"))
	if len(paths) < 5 {
		t.Fatalf("found only %v", paths)
	}
	want := Rows([]float64{1.5, 0, 2}, []float64{0, -3, 4e9})
	for _, path := range paths {
		contents := string(Must(os.ReadFile(path)))
		check(t, contents, &Options{Blanks: Zero}, want, "神 a|b", "x|y|z")
		streamed, _, err := Read(path, &Options{Format: Parquet, MemoryLimit: 64 << 20, Blanks: Zero})
		OK(t, err)
		Same(t, path, streamed, want, 0)
		streamed.Close()
		_, _, err = parse(contents[:len(contents)-3], nil)
		Fails(t, err, "truncated")
	}
}

func TestNPYHeadersByTheSpecification(t *testing.T) {
	elements := strings.Repeat("\x07", 2*12)
	for header, start := range map[string]string{
		"{'descr': '|u1', 'fortran_order': False, 'shape': (2, 12)}":       "\x01\x00%c\x00",
		`{"shape":(2L,12L,),"fortran_order":False,"descr":"|u1"}  ` + "\n": "\x03\x00%c\x00\x00\x00",
	} {
		check(t, npyMagic+fmt.Sprintf(start, len(header))+header+elements, nil, mat.NewDense(2, 12, slices.Repeat([]float64{7}, 24)), "", "")
	}
	for rows := 1; rows < 1e18; rows *= 10 {
		if header := npyHeader("<f8", rows, rows); len(header)%64 != 0 || header[len(header)-1] != '\n' {
			t.Errorf("%q", header)
		}
	}
	var archive strings.Builder
	OK(t, Encode(&archive, Must(data.NewBuilder(0).Build(2, 3)), NPZ))
	if strings.Count(archive.String(), "'shape': (0,)") != 2 {
		t.Errorf("the entries of an empty matrix are not two empty lists: %q", archive.String())
	}
}

func TestOtherFormatsAreNamed(t *testing.T) {
	for head, name := range map[string]string{"\x89HDF\r\n\x1a\n\x00": "HDF5", "\x80\x04\x95\x00": "pickle", "\xba\x16\x4f\x2f\x0c\x00": "fastText"} {
		_, _, err := parse(head, nil)
		Fails(t, err, name, "save")
	}
	var workbook strings.Builder
	z := zip.NewWriter(&workbook)
	Must(z.Create("xl/workbook.xml"))
	OK(t, z.Close())
	_, _, err := parse(workbook.String(), nil)
	Fails(t, err, ".xlsx", "CSV")
}

func FuzzParquet(f *testing.F) { fuzz(f, Parquet, files("testdata/parquet/*.parquet")...) }
