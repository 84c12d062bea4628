package format

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"math"
	"os"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	. "github.com/lowrank-go/lowrank/internal/testkit"
)

// shown is a matrix as its labels and cells.
func shown(m *data.Matrix) string {
	rows, columns := m.Labels()
	return fmt.Sprint(rows, columns, mat.DenseCopyOf(m).RawMatrix().Data)
}

func TestOrdinaryTables(t *testing.T) {
	for text, c := range map[string]struct {
		options Options
		want    string
	}{
		"a,b,c\n1.5,,NA\n?,2,3\n-,4,#N/A\n":                                     {want: "[] [a b c] [1.5 NaN NaN NaN 2 3 NaN 4 NaN]"},
		"a,b\n1.5,-9\nrefused,2\n3,4\n":                                         {Options{Missing: "-9,refused"}, "[] [a b] [1.5 NaN NaN 2 3 4]"},
		"a,b\n1.5,\nNA,2\n":                                                     {Options{Blanks: Zero}, "[] [a b] [1.5 0 0 2]"},
		"name,a,b\nann,1.5,2\nbob,2,3\ncy,3,4\ndi,,\n":                          {want: "[ann bob cy di] [a b] [1.5 2 2 3 3 4 NaN NaN]"},
		"a,b,c\n-$5,12%,3 €\n\"$1,200.50\",-1.5%,4 €\n($2),0,5\n":               {want: "[] [a b c] [-5 12 3 1200.5 -1.5 4 -2 0 5]"},
		"at,a,b,c,d\n5 min,39.1 mm,1.5kg,1,2\n10 min,40 mm,2kg,3,4\n":           {want: "[5 min 10 min] [a b c d] [39.1 1.5 1 2 40 2 3 4]"},
		"kind,a,b\nx,1.5,2\nx,2,2\nz,3,2\nz,4,2\nx,5,2\nz,6,2\nTotal,21.5,12\n": {want: "[] [a b] [1.5 2 2 2 3 2 4 2 5 2 6 2]"},
		"name,10%,20%\nann,1.5,2\nbob,3,4\n":                                    {want: "[ann bob] [10% 20%] [1.5 2 3 4]"},
		"a,b,c\nyes,no,Yes\nno,no,\nyes,YES,no\n":                               {want: "[] [a b c] [1 0 1 0 0 NaN 1 1 0]"},
		"y,n,y,n\nn,n,y,y\ny,?,n,n\n":                                           {want: "[] [] [1 0 1 0 0 0 1 1 1 NaN 0 0]"},
		"cut,a,b\nIdeal,1.5,1\nGood,2,2\nIdeal,3,3\nGood,4,4\n":                 {want: "[] [a b] [1.5 1 2 2 3 3 4 4]"},
		"a,storeId,zip,order_date,updates,b\n1.5,7,10115,20240101,20000,1\n2,7,80331,20240102,30000,2\n": {
			want: "[] [a updates b] [1.5 20000 1 2 30000 2]",
		},
		",id,date\ncat,1,20000\ndog,3,30000\n":  {want: "[cat dog] [id date] [1 20000 3 30000]"},
		"a,size\n1.5,S\n2,l\n3,\n4,L\n":         {Options{Categories: "size"}, "[] [a size=S size=l] [1.5 1 0 2 0 1 3 NaN NaN 4 0 1]"},
		"user,item,rating\nu,i,5\nu,i,4\n":      {want: "[u] [i] [4]"},
		"user,item,plays\nu,i,5\nu,i,4\n":       {want: "[u] [i] [9]"},
		"word,context,n\na,b,2\nb,b,1\nc,a,3\n": {Options{Symmetric: Yes}, "[a b c] [a b c] [0 2 3 2 1 0 3 0 0]"},
	} {
		m, _, err := parse(text, &c.options)
		if err != nil {
			t.Errorf("%q: %v", text, err)
		} else if shown(m) != c.want {
			t.Errorf("%q is %s, want %s", text, shown(m), c.want)
		}
	}
}

func TestTablesWithTwoReadingsAreRefused(t *testing.T) {
	many := "a,kind\n"
	for i := range 1001 {
		many += fmt.Sprintf("0.5,k%d\n", i)
	}
	for text, c := range map[string]struct {
		options Options
		phrase  string
	}{
		"a,b\n50%,1\n0.5,2\n":                                          {phrase: "other units"},
		"a,b\n$5,1.5\n€5,2\n":                                          {phrase: "other units"},
		"0,1,2,3\n5.1,3,1,2\n4.9,3,4,2\n4,3,5,2\n":                     {phrase: "Options.Header=yes"},
		"1::1::5::978300760\n1::2::3::978300761\n1::1::4::978300762\n": {phrase: "Options.Repeats=last"},
		"word,context,n\na,b,2\nb,a,2\n":                               {Options{Symmetric: Yes}, "both orders"},
		"user,item,rating\nu,i,5\nu,j,3\nv,i":                          {phrase: "needs a row, a column and a value"},
		many:                                                           {Options{Categories: "kind"}, "over 1000 values"},
	} {
		_, _, err := parse(text, &c.options)
		Fails(t, err, c.phrase)
	}
}

func TestAShardThatLacksAFullColumnLeavesItUnknown(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"a.csv": "id,x,y\np,1,2\n", "b.csv": "id,y,z,x\nq,3,4,5\n", "c.csv": "id,x,Y\nr,3,4\n"} {
		OK(t, os.WriteFile(name, []byte(text), 0o600))
	}
	m, _, err := ReadShards(t.Context(), []string{"a.csv", "b.csv"}, nil)
	if OK(t, err); !math.IsNaN(m.At(0, 2)) || m.Unknown() != 1 {
		t.Error(shown(m))
	}
	_, _, err = ReadShards(t.Context(), []string{"a.csv", "c.csv"}, nil)
	Fails(t, err, `"y" and "Y"`)
	OK(t, os.Mkdir("_delta_log", 0o700))
	_, _, err = ReadShards(t.Context(), []string{"."}, nil)
	Fails(t, err, "which of its files still count")
}

func TestPicturesAsCamerasSaveThem(t *testing.T) {
	t.Chdir(t.TempDir())
	wide := image.NewGray(image.Rect(0, 0, 16, 8))
	for i := range wide.Pix { // white on the left, which is the top once it is turned
		wide.Pix[i] = uint8(255 * (1 - i%16/8))
	}
	var plain bytes.Buffer
	OK(t, jpeg.Encode(&plain, wide, nil))
	const turnRight = "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01" +
		"\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
	for _, name := range []string{"_DSC1.jpg", "DSC2.jpg"} {
		OK(t, os.WriteFile(name, []byte(strings.Replace(plain.String(), "\xff\xd8", "\xff\xd8"+turnRight, 1)), 0o600))
	}
	m, info, err := ReadShards(t.Context(), []string{"."}, nil)
	OK(t, err)
	Same(t, "pixels", m, Cells(2, 128, func(_, j int) float64 { return 255 * Indicator(j < 64) }), 2)
	if info.Picture != [2]int{16, 8} {
		t.Errorf("the pictures are %v", info.Picture)
	}
}

func TestAGloVeFileMayStartWithAWordThatHasBlanks(t *testing.T) {
	numbers := strings.Repeat(" 0.5", 10) + "\n"
	check(t, "new york"+numbers+"rome"+numbers, nil, Cells(2, 10, func(int, int) float64 { return 0.5 }), "new york|rome", "")
}

// pyarrow wrote these files.
func TestParquetThatIsNoPlainTable(t *testing.T) {
	m, _, err := Read("testdata/tables/stale-range.parquet", nil) // its index has five rows, and it has two
	if OK(t, err); shown(m) != "[] [a b] [1.5 3.5 2.5 4.5]" {
		t.Error(shown(m))
	}
	_, _, err = Read("testdata/tables/map.parquet", nil)
	Fails(t, err, "no column is declared to hold measures")
	_, _, err = Read("testdata/tables/id-lists.parquet", nil)
	Fails(t, err, "seem to hold ids", "Options.Array")
}
