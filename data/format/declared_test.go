package format

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/internal/weigh"
)

func TestFilesThatSayWhatTheyAre(t *testing.T) {
	for _, c := range []struct {
		file    string
		options Options
		want    string // format, shape, sum and first label
	}{
		{"index-named-int.parquet", Options{}, "table 6x3 85 5012"},
		{"index-range.parquet", Options{}, "table 6x4 11.75 1001"},
		{"string-digits.parquet", Options{}, "table 6x3 76 94110"},
		{"hive-users", Options{}, "triplets 3x6 31 1"},
		{"spark-empty", Options{}, "triplets 6x6 60 1"},
		{"uuid.parquet", Options{}, "triplets 6x6 60 2602daa7-8ed0-607e-0000-000000000000"},
		{"fastparquet-groups.parquet", Options{}, "triplets 6x6 171 u0"},
		{"embeddings.parquet", Options{}, "table 8x4 -2.97 d0"},
		{"arrays.npz", Options{Array: "x_train"}, "npz 12x25 37750 1"},
		{"pictures", Options{}, "pictures 6x36 27896 0.png"},
		{"item-lists.txt", Options{Format: Lists}, "lists 6x9 22 0"},
	} {
		for _, c.options.MemoryLimit = range []int64{0, 100 << 20} {
			m, info, err := ReadShards(t.Context(), []string{cases + c.file}, &c.options)
			OK(t, err)
			s := Must(weigh.Summarize(m))
			if got := fmt.Sprintf("%s %dx%d %.6g %s", info.Format, s.Rows, s.Columns, s.Sum, label.Of(m)[0][0]); got != c.want {
				t.Errorf("%s: %s", c.file, got)
			}
			m.Close()
		}
	}
	for file, cause := range map[string]string{
		cases + "arrays.npz": `"x_train" [12 x 5 x 5]`, cases + "pictures/0.png": "one picture", cases + "item-lists.txt": "Options.Format=lists",
		"testdata/frames/spark-vector.refused": "vector_to_array", "testdata/frames/ragged.refused": "row 2 has 1 numbers",
		"testdata/frames/two-lists.refused": "Options.Array", "testdata/frames/strings.refused": "text",
	} {
		_, _, err := Read(file, nil)
		Fails(t, err, cause)
	}
}

// testdata/frames/make.py wrote each pair.
func TestAFrameIsTheSameFromParquetAsFromCSV(t *testing.T) {
	paths := Must(filepath.Glob("testdata/frames/*.parquet"))
	if len(paths) < 15 {
		t.Fatalf("found only %v", paths)
	}
	for _, path := range paths {
		got, _, err := ReadShards(t.Context(), []string{path}, nil)
		OK(t, err)
		options := &Options{}
		if strings.Contains(path, "array") {
			options.RowLabels = Yes
		}
		want, _, err := Read(strings.TrimSuffix(path, "parquet")+"csv", options)
		OK(t, err)
		Same(t, path, got, want, 0)
		if a, b := label.Of(got), label.Of(want); !slices.Equal(a[0], b[0]) || !slices.Equal(a[1], b[1]) {
			t.Errorf("%s has the labels %q, and its CSV %q", path, a, b)
		}
	}
}

func TestTextTablesNameWhatMayBeWrong(t *testing.T) {
	_, _, err := parse("name,height,weight\nunit,cm,kg\nann,170,60\nbob,180,80\ncy,175,70\n", nil)
	Fails(t, err, "row of units", "Options.Skip=1")
	for text, note := range map[string]string{
		"name,date,a,b\nann,44927,1,2\nbob,44928,3,4\ncy,44930,5,6\n": "Options.Keep=date",
		"user,item,rating\nann,tea,1\nn/a,tea,2\nbob,rum,3\n":         `Options.Missing="n/a"`,
	} {
		_, info, err := parse(text, nil)
		OK(t, err)
		if !strings.Contains(strings.Join(info.Notes, "\n"), note) {
			t.Errorf("%q has the notes %q", text, info.Notes)
		}
	}
	check(t, "user,item,rating\nann,tea,1\nn/a,tea,2\nbob,rum,3\n", &Options{Missing: "N/A"}, Rows([]float64{1, 0}, []float64{0, 3}), "ann|bob", "tea|rum")
}

func TestLists(t *testing.T) {
	want := Rows([]float64{1, 1, 0}, []float64{0, 0, 0}, []float64{0, 2, 1})
	for _, text := range []string{"a x y\nb\nc y z y\n", "\ufeffa,x,y,\r\nb,,,\r\n\r\nc,y,z,y\r\n", "# likes\na\tx\ty\nb\nc\ty\tz\nc\ty"} {
		check(t, text, &Options{Format: Lists}, want, "a|b|c", "x|y|z")
	}
	_, _, err := parse("a\tx y\nb\nc\ty z y\n", &Options{Format: Lists})
	Fails(t, err, "Options.Delimiter")
	check(t, "a\tx y\nb\nc\ty z y\n", &Options{Format: Lists, Delimiter: " "}, want, "a|b|c", "x|y|z")
}

func FuzzLists(f *testing.F) { fuzz(f, Lists, "a x y\nb\nc y z y\n", "1,2,\"3\"\n") }

func FuzzParquetFrames(f *testing.F) {
	fuzz(f, Parquet, slices.Concat(files("testdata/frames/[^b]*.parquet"), files("testdata/frames/*.refused"))...)
}

func plain(c color.Color, height, width int) image.Image {
	picture := image.NewNRGBA64(image.Rect(0, 0, width, height))
	for p := range height * width {
		picture.Set(p%width, p/width, c)
	}
	return picture
}

func savePicture(t *testing.T, path string, picture image.Image) {
	var file bytes.Buffer
	if strings.HasSuffix(path, "png") {
		OK(t, png.Encode(&file, picture))
	} else {
		OK(t, jpeg.Encode(&file, picture, nil))
	}
	OK(t, os.MkdirAll(filepath.Dir(path), 0o750))
	OK(t, os.WriteFile(path, file.Bytes(), 0o600))
}

func TestAFolderOfPictures(t *testing.T) {
	t.Chdir(t.TempDir())
	savePicture(t, "all/cats/red.png", plain(color.NRGBA{255, 0, 0, 255}, 2, 3))
	savePicture(t, "all/clear.png", plain(color.NRGBA{}, 2, 3))
	savePicture(t, "all/grey.JPG", plain(color.Gray{100}, 2, 3))
	OK(t, os.WriteFile("all/labels.csv", []byte("cat\ndog\ndog\n"), 0o600))
	m, info, err := ReadShards(t.Context(), []string{"all"}, nil)
	OK(t, err)
	Same(t, "the pixels", m, Cells(3, 6, func(i, _ int) float64 { return []float64{76, 255, 100}[i] }), 0)
	if got := label.Of(m)[0]; info.Picture != [2]int{2, 3} || !slices.Equal(got, []string{"cats/red.png", "clear.png", "grey.JPG"}) {
		t.Errorf("pictures of %v, labelled %q", info.Picture, got)
	}
	savePicture(t, "all/a.png", plain(color.Black, 3, 2))
	_, _, err = ReadShards(t.Context(), []string{"all"}, nil)
	Fails(t, err, "is 2 x 3, where all/a.png is 3 x 2")
	savePicture(t, "all/a.png", plain(color.Black, 3, 4))
	_, _, err = ReadShards(t.Context(), []string{"all"}, nil)
	Fails(t, err, "a.png is 3 x 4, where 3 of the 4 pictures are 2 x 3")

	// Only the header is there, so that decoding would fail in another way.
	var huge bytes.Buffer
	OK(t, png.Encode(&huge, image.NewGray(image.Rect(0, 0, 2000, 2000))))
	OK(t, os.Mkdir("huge", 0o750))
	for _, name := range []string{"huge/1.png", "huge/2.png"} {
		OK(t, os.WriteFile(name, huge.Bytes()[:60], 0o600))
	}
	_, _, err = ReadShards(t.Context(), []string{"huge"}, &Options{MemoryLimit: 100 << 20})
	if _, short := errors.AsType[*data.MemoryError](err); !short {
		t.Errorf("got %v", err)
	}
	_, _, err = ReadShards(t.Context(), []string{"huge"}, nil)
	Fails(t, err, "1.png", "no whole PNG")
	_, _, err = parse("P5\n2 2\n255\n\x00\xff\x80\x01", nil)
	Fails(t, err, "save it as PNG")
}
