package format

import (
	"bytes"
	"compress/gzip"

	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	. "github.com/lowrank-go/lowrank/internal/testkit"
)

func parse(text string, options *Options) (*data.Matrix, Info, error) {
	return Parse(strings.NewReader(text), options)
}

func check(t *testing.T, text string, options *Options, want mat.Matrix, rowLabels, columnLabels string) Info {
	t.Helper()
	m, info, err := parse(text, options)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	defer m.Close()
	Same(t, text, m, want, 0)
	if rows, columns := m.Labels(); strings.Join(rows, "|") != rowLabels || strings.Join(columns, "|") != columnLabels {
		t.Fatalf("%q has the labels %q and %q", text, rows, columns)
	}
	return info
}

const banner = "%%MatrixMarket matrix "

func TestMatrixMarket(t *testing.T) {
	for text, want := range map[string]*mat.Dense{
		"array real general\n2 3\n1\n2\n3\n4\n5\n6\n":                    Rows([]float64{1, 3, 5}, []float64{2, 4, 6}),
		"array integer symmetric\n2 2\n1\n2\n3":                          Rows([]float64{1, 2}, []float64{2, 3}),
		"array real skew-symmetric\n3 3\n1\n2\n3\n":                      Rows([]float64{0, -1, -2}, []float64{1, 0, -3}, []float64{2, 3, 0}),
		"coordinate real skew-symmetric\r% note\r2 2 1\r2 1 1.5D+01\r":   Rows([]float64{0, -15}, []float64{15, 0}),
		"coordinate integer general\n2 2 3\n2 2 1\n1 1 -4\n\n2\t2   2\n": Rows([]float64{-4, 0}, []float64{0, 3}),
	} {
		check(t, banner+text, nil, want, "", "")
	}

	const loose = " %%MatrixMarket MATRIX Coordinate PATTERN Symmetric\n\n3 3 3\n1 1\n2 1\n"
	m, _, err := parse(loose+"3 2\n", nil)
	OK(t, err)
	Same(t, "singular values", Vector(SingularValues(m)...), Vector(1.801938, 1.246980, 0.445042), 1e-6)
	_, _, err = parse(loose, nil)
	Fails(t, err, "expected 3", "found 2")
}

func TestALongMatrixMarketFileKeepsItsLineNumbers(t *testing.T) {
	entries := strings.Repeat("1 2 0.5\r\n\r\n", 200000)
	check(t, banner+"coordinate real general\n1 2 200000\n"+entries, nil, Vector(0, 100000), "", "")
	_, _, err := parse(banner+"coordinate real general\n1 2 200001\n"+entries+"1 2 x\n"+entries+"y\n", nil)
	Fails(t, err, "line 400003:")
}

func TestRefusalsNameTheCause(t *testing.T) {
	for text, phrases := range map[string][]string{
		"":             {"empty", "no rows"},
		"a,b\n":        {"no rows"},
		"\x01\x00\x02": {"no matrix format"},
		banner + "coordinate complex general\n1 1 1\n1 1 1 0\n":          {"line 1", "complex"},
		banner + "coordinate real general\n2 2 1\n3 1 1\n":               {"line 3", "row from 1 to 2"},
		banner + "coordinate real general\n2 2 1\n2 1 inf\n":             {"line 3", "row 2, column 1", "inf"},
		banner + "coordinate real general\n2 2 1\n2 1 1,5\n":             {"line 3", "1,5"},
		banner + "coordinate real general\n9 9 900000000000000\n1 1 1\n": {"claims", "memory"},
		banner + "coordinate real general\n3000000000 9 1\n1 1 1\n":      {"claims", "limit"},
		"1,2,3\n4,5,6\n":                                {"Options.Format=table", "Options.Format=triplets"},
		"a,b,c\n1,1,5\n1,2,3\n2,1,4\n":                  {"Options.Format=table", "Options.Format=triplets"},
		";x;y\na;1,234;2\nb;3;4\n":                      {"line 2", "Options.Decimal"},
		";x;y\na;1,5;2\nb;3.5;4\n":                      {"line 3", "decimal mark"},
		",x,y\na,1,Inf\nb,3,4\n":                        {"line 2", "row 1, column 2", "Inf"},
		"1,#DIV/0!\n3,4\n":                              {"line 1", "row 1, column 2"},
		",x,y\na,1,2\nb,3\nc,1,1\n":                     {"line 3", "2 cells"},
		",x,y\ncaf\xe9,1,2\nb,3,4\n":                    {"line 2", "Options.Encoding"},
		"user,item,rating\nu,i,1\nu,j,4,5\nv,i,2\n":     {"line 3", "4 cells"},
		"user,item,rating\nu,i,about 1\nu,j,4\nv,i,2\n": {"line 2", "about 1"},
		"u,i,about 1\nu,j,4\nv,i,2\n":                   {"line 1", "about 1"},
		",x,y\nunit,kg,m\na,1,2\nb,3,4\n":               {"line 2", "kg"},
		"1 1:2 2:x\n0 1:1\n1 2:1\n":                     {"line 1", "feature 2"},
	} {
		_, _, err := parse(text, nil)
		Fails(t, err, phrases...)
	}
}

// resaved returns a comma-separated text as people and their programs might save it.
func resaved(text string) map[string]string {
	commas := strings.Count(strings.Split(text, "\n")[0], ",")
	semicolons := strings.NewReplacer(",", ";", ".", ",").Replace(text)
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	Must(w.Write([]byte(text)))
	Must(0, w.Close())
	return map[string]string{
		"clean": text, "gzip": zipped.String(), "zstd": string(Must(zstd.NewWriter(nil)).EncodeAll([]byte(text), nil)),
		"BOM": "\ufeff" + text, "no last newline": strings.TrimSuffix(text, "\n"),
		"CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "CR": strings.ReplaceAll(text, "\n", "\r"),
		"semicolons": semicolons, "Excel's hint": "sep=;\n" + semicolons, "pipes": strings.ReplaceAll(text, ",", "|"),
		"UTF-16 tabs":  Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, ",", "\t"))),
		"spaces":       strings.ReplaceAll(text, ",", ", "),
		"quoted":       `"` + strings.TrimSuffix(strings.NewReplacer(",", `","`, "\n", "\"\n\"").Replace(text), `"`),
		"blank lines":  "\n" + strings.ReplaceAll(text, "\n", "\n\n"),
		"empty rows":   strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(",", commas)+"\n"),
		"title":        "Counts for the spring of 2024\n\n" + text,
		"padded title": "Counts" + strings.Repeat(",", commas) + "\n" + text,
		"comment":      "# made by hand\n" + text + "# end\n",
		"footnote":     text + "\nSource: our survey\n",
		"last comma":   strings.ReplaceAll(text, "\n", ",\n"),
	}
}

func TestTablesAndTripletsAsPeopleSaveThem(t *testing.T) {
	want := Rows([]float64{1.5, 0, 2}, []float64{0, -3, 1200})
	for _, clean := range []string{
		",x,y,z\n神 a,1.5,0,2\nb,0,-3,1200\n",
		"name,x,y,z\n神 a,1.5,0,2\nb,0,-3,1200\n",
		"row,column,value\n神 a,x,1.5\nb,y,-3\n神 a,z,2\nb,z,1200\n",
		"神 a,x,1.5\nb,y,-3\n神 a,z,2\nb,z,1200\n",
	} {
		for name, text := range resaved(clean) {
			t.Run(name, func(t *testing.T) { check(t, text, nil, want, "神 a|b", "x|y|z") })
		}
	}
	check(t, Must(simplifiedchinese.GBK.NewEncoder().String(",x,y,z\n神 a,1.5,0,2\nb,0,-3,1200\n")), &Options{Encoding: "gbk"}, want, "神 a|b", "x|y|z")
	check(t, ";x;y;z\n神 a;1,5;;2\nb;0;−3;1.200\n", &Options{Blanks: Zero}, want, "神 a|b", "x|y|z")
	check(t, "\"x\" \"y\" \"z\"\n\"神 a\" 1.5 0 2\n\"b\" 0 -3 1200\n", nil, want, "神 a|b", "x|y|z") // R's write.table
	check(t, ",x,y,z\n神 a,1.5,0,2\nb,0,-3,\"1,200\"\n", nil, want, "神 a|b", "x|y|z")
	check(t, "x,y,z,name,remark\n1.5,0,2,神\u00a0a,fine\n0,-3,１２００,b,poor\n", nil, want, "神 a|b", "x|y|z")
	check(t, ",x,y,z,Total\n神 a,1.5,0,2,3.5\nb,0,-3,1200,1197\nTotal,1.5,-3,1202,1200.5\n", nil, want, "神 a|b", "x|y|z")
	check(t, "1.5 0 2\n0 -3 1.2e3\n", &Options{Format: Table}, want, "", "")
	check(t, ",7,8,9\n1,1.5,0,2\n2,0,-3,1200\n", nil, want, "1|2", "7|8|9")
	check(t, "land,2019,2020,2021\na,1.5,0,2\nb,0,-3,1200\n", nil, want, "a|b", "2019|2020|2021")
	check(t, "p,7,8,9\n1,1.5,0,2\n2,0,-3,1200\n", &Options{Header: Yes, RowLabels: Yes, Transpose: true}, want.T(), "7|8|9", "1|2")
}

func TestMovieLensLayouts(t *testing.T) {
	const ratings = "10,5,4.5,881250949\n2,30,3,881250950\n10,30,1,881250951\n"
	for _, text := range []string{
		"userId,movieId,rating,timestamp\n" + ratings, strings.ReplaceAll(ratings, ",", "\t"), strings.ReplaceAll(ratings, ",", "::"),
		",Rating,Movie ID,User ID\n0,4.5,5,10\n1,3,30,2\n2,1,30,10\n",
	} {
		for _, limit := range []int64{0, 1 << 20} {
			check(t, text, &Options{MemoryLimit: limit}, Rows([]float64{0, 3}, []float64{4.5, 1}), "2|10", "5|30")
		}
	}
}

func TestRepeatedCellsAreSummedWithANotice(t *testing.T) {
	info := check(t, "a,x,1\na,x,2\nb,y,1\n", &Options{MinCount: 2}, Rows([]float64{3, 0}, []float64{0, 0}), "a|b", "x|y")
	if len(info.Notes) != 1 || !strings.Contains(info.Notes[0], "summed") {
		t.Fatalf("notes: %q", info.Notes)
	}
}

func TestLayoutsThatResembleEachOther(t *testing.T) {
	diagonal, pairs := Rows([]float64{4, 0}, []float64{0, 2}), Rows([]float64{1, 1}, []float64{1, 0})
	check(t, ",user,item,count\nd1,1,1,1\nd2,1,2,0\n", nil, Rows([]float64{1, 1, 1}, []float64{1, 2, 0}), "d1|d2", "user|item|count")
	check(t, ",respondent,question,answer\n0,7,3,4\n1,8,5,2\n", &Options{Format: Triplets}, diagonal, "7|8", "3|5")
	check(t, "user,timestamp,product,units\n7,881250949,3,4\n8,881250950,5,1\n8,881250951,5,1\n", nil, diagonal, "7|8", "3|5")
	check(t, "user,item,date\n1,5,20200101\n1,6,20200102\n2,5,20200101\n", nil, pairs, "1|2", "5|6")
	check(t, "张三,101\n张三,102\n李四,101\n", nil, pairs, "张三|李四", "101|102")
	check(t, "go,ann\ngo,bo\n#go,ann\n", nil, pairs, "go|#go", "ann|bo")
	check(t, "1.5\n2\n", nil, Vector(1.5, 2).T(), "", "")
	_, _, err := parse(",respondent,question,answer\n0,7,3,4\n1,7,5,2\n", nil)
	Fails(t, err, "ambiguous")
	_, _, err = parse(",rating,rating\nitem,10,20\nuser,,\n1,4,\n", nil)
	Fails(t, err, "several lines")
}

func TestLabelsThatLookAlike(t *testing.T) {
	info := check(t, "caf\u00e9,x,1\ncafe\u0301,y,2\nCaf\u00e9,x,3\n", nil, Rows([]float64{1, 2}, []float64{3, 0}), "caf\u00e9|Caf\u00e9", "x|y")
	if len(info.Notes) != 1 || !strings.Contains(info.Notes[0], "look alike") {
		t.Fatalf("notes: %q", info.Notes)
	}
}

func TestSVMLight(t *testing.T) {
	want := Rows([]float64{2.5, 0, -1}, []float64{0, 0, 0}, []float64{0, 4, 0})
	check(t, "# note\n1 qid:7 1:2.5 3:-1 # more\n-1\n0,2 2:4\n", nil, want, "", "1|2|3")
	check(t, "1 0:2.5 2:-1\n0\n 1:4\n", nil, want, "", "0|1|2")
}

func TestDictionary(t *testing.T) {
	info := check(t, "神兽 300 n\n神 900 n\n魔术 200\n魔术师 500 n\n神术 3 n\n", &Options{MinCount: 100},
		Rows([]float64{300, 0}, []float64{0, 200}), "神|魔", "兽|术")
	if info.Format != Dictionary || !slices.Equal(info.RareWords, []string{"神术"}) {
		t.Fatalf("%+v", info)
	}
}

// NumPy and SciPy wrote these files, by testdata/numpy/make.py.
func TestFilesFromNumPyAndSciPy(t *testing.T) {
	paths := Must(filepath.Glob("testdata/numpy/*.np?"))
	if len(paths) < 10 {
		t.Fatalf("found only %v", paths)
	}
	for _, path := range paths {
		contents := string(Must(os.ReadFile(path)))
		check(t, contents, nil, Rows([]float64{1, 0, 3}, []float64{0, 5, 6}), "", "")
		_, _, err := parse(contents[:len(contents)-3], nil)
		Fails(t, err, "truncated")
	}
}
