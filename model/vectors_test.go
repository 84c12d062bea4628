package model

import (
	"bytes"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lowrank-go/lowrank/internal/plumbing/raw"
	. "github.com/lowrank-go/lowrank/internal/testkit"
)

func checkVectors(t *testing.T, contents string, want *Vectors) {
	t.Helper()
	got, err := ReadVectors(strings.NewReader(contents))
	if OK(t, err); !reflect.DeepEqual(got, want) {
		t.Fatalf("%q gives %+v", contents, got)
	}
}

func TestTextVectors(t *testing.T) {
	const lines = "tea 1 0\ngreen tea 0.6 0.8 \nno\u00a0break 0 1\n"
	want := &Vectors{[]string{"tea", "green tea", "no\u00a0break"}, 2, []float32{1, 0, 0.6, 0.8, 0, 1}}
	for _, contents := range []string{lines, "3 2\n" + lines, "3 2 \n" + strings.ReplaceAll(lines, "\n", " \n"), "\ufeff3 2\r\n\r\n" + strings.ReplaceAll(lines, "\n", "\r\n")} {
		checkVectors(t, contents, want)
	}
	for contents, phrase := range map[string]string{
		"4 2\n" + lines: "expected 4 vectors, found 3", lines + "short 1\n": "line 4", lines + "bad 1 NaN\n": "line 4",
		lines + "long 0.5 0.5 0.5\n": "found more", "just words\n": "not a word followed by numbers", "1 99999999\na 1\n": "limit",
	} {
		_, err := ReadVectors(strings.NewReader(contents))
		Fails(t, err, phrase)
	}
}

func TestBinaryVectorsWhoseBytesLookLikeSeparators(t *testing.T) {
	values := []float32{math.Float32frombits(0x3f200a20), math.Float32frombits(0x0a200a0a), math.Float32frombits(0x2020200a), 1}
	for _, end := range []string{"", "\n"} {
		contents := "2 2\ntea " + string(raw.Bytes(values[:2])) + end + "茶 " + string(raw.Bytes(values[2:])) + end
		checkVectors(t, contents, &Vectors{[]string{"tea", "茶"}, 2, values})
		_, err := ReadVectors(strings.NewReader(contents[:len(contents)-3]))
		Fails(t, err, "vector 2")
	}
}

func TestSavedVectorsLoadExactly(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "神", "1984", "3.14", "-", "#"}), 1, 5).Draw(t, "words")
		want := NewVectors(Random(Rand(t), len(words), rapid.IntRange(2, 9).Draw(t, "dimensions"), 0.9), words)
		path := filepath.Join(folder, "v"+rapid.SampledFrom([]string{".bin", ".vec", ".txt", ".glove"}).Draw(t, "extension"))
		OK(t, want.Save(path))
		got, err := LoadVectors(path)
		if OK(t, err); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
	Fails(t, NewVectors(Vector(math.NaN()), nil).Save(filepath.Join(folder, "nan.vec")), "NaN")
}

func FuzzVectors(f *testing.F) {
	f.Add("2 2\ntea 1 0\ngreen tea 0.6 0.8\n")
	f.Add("1 1\ntea \x00\x00\x80?\n")
	f.Fuzz(func(t *testing.T, contents string) {
		if v, err := ReadVectors(strings.NewReader(contents)); err == nil && len(v.Values) != len(v.Words)*v.Dimensions {
			t.Fatalf("%d values for %d words of %d dimensions", len(v.Values), len(v.Words), v.Dimensions)
		}
	})
}

func TestAwkwardWordsReadBack(t *testing.T) {
	words := []string{"\x01", "new york", "new_york", "\x00", "a\x1fb", " ", "", "_", "\u0085"}
	v := NewVectors(Random(Seeded(1), len(words), 3, 1), words)
	for _, extension := range []string{".vec", ".bin", ".glove"} {
		var file bytes.Buffer
		OK(t, v.Write(&file, extension))
		if back := Must(ReadVectors(&file)); !slices.Equal(back.Words, words) || !slices.Equal(back.Values, v.Values) {
			t.Errorf("%s: %q", extension, back.Words)
		}
	}
}

func TestVectorsFromOtherPrograms(t *testing.T) {
	for text, words := range map[string][]string{
		"1 2\nthe 0.5 1\n<unk> 0 1\n":            {"the", "<unk>"}, // GloVe's -write-header 1
		"3 2\n\x01 0.5 1\n\x00 0 1\n\x1c 0 1 \n": {"\x01", "\x00", "\x1c"},
	} {
		if v := Must(ReadVectors(strings.NewReader(text))); !slices.Equal(v.Words, words) {
			t.Errorf("%q: %q", text, v.Words)
		}
	}
	_, err := ReadVectors(strings.NewReader("\xba\x16\x4f\x2f\x0c\x00\x00\x00"))
	Fails(t, err, "fastText", ".vec")
}
