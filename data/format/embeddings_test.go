package format_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/data/format"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
)

func TestEmbeddingsAsPeopleSaveThem(t *testing.T) {
	for _, name := range []string{"vectors.jsonl", "list-in-a-cell.csv", "activations.safetensors"} {
		m, _, err := format.Read("testdata/tables/"+name, nil)
		OK(t, err)
		rows, columns := m.Dims()
		Same(t, name, Vector(append(SingularValues(m)[:2], float64(rows), float64(columns))...), Vector(23.496467, 22.591814, 14, 12), 1e-5)
	}
	for _, c := range []struct {
		name, refusal string
		options       format.Options
		shape         [2]int
	}{
		{"embeddings-and-year.parquet", "Options.Array", format.Options{Array: "embedding"}, [2]int{6, 8}},
		{"embeddings-and-year.parquet", "Options.Drop", format.Options{Drop: "embedding"}, [2]int{6, 1}},
		{"token-states.npy", "Options.Flatten", format.Options{Flatten: format.AsRows}, [2]int{240, 16}},
		{"token-states.npy", "Options.Flatten", format.Options{Flatten: format.AsPictures}, [2]int{12, 320}},
	} {
		_, _, err := format.Read("testdata/tables/"+c.name, nil)
		Fails(t, err, c.refusal)
		m, _, err := format.Read("testdata/tables/"+c.name, &c.options)
		OK(t, err)
		if rows, columns := m.Dims(); [2]int{rows, columns} != c.shape {
			t.Errorf("%s with %+v is %d x %d", c.name, c.options, rows, columns)
		}
	}
}

var spellingsOfEmbeddings = map[string][]string{
	`{"text": "x", "id": "a", "n": 7, "v": [1.5, -2]}` + "\r\n\r\n" + `{"v": [3e0, 4], "id": "b", "text": "y"}`: {"a", "b"},
	`[{"id": "a", "data": [{"v": [1.5, -2]}]},` + "\n" + ` {"id": "b", "data": [{"v": [3, 4]}]}]`:               {"a", "b"},
	"[1.5, -2]\n[3, 4]\n": nil,
	"[[1.5, -2], [3, 4]]": nil,
	"A title\n\n,id,v\n0,a,\"[ 1.5\n -2. ]\"\n1,b,[3. 4.]\n\n": {"a", "b"},
	"v\tname\n[1.5, -2]\ta\n[3, 4]\tb\n":                       {"a", "b"},
	"\ufeffid;v\r\na;[1.5, -2]\r\nb;[3, 4]":                    {"a", "b"},
	"v\n\"[1.5, -2]\"\n\"[3, 4]\"\n":                           nil,
}

func TestSpellingsOfEmbeddings(t *testing.T) {
	for text, want := range spellingsOfEmbeddings {
		m, _, err := format.Parse(strings.NewReader(text), nil)
		if err != nil {
			t.Errorf("%q: %v", text, err)
			continue
		}
		Same(t, text, m, Rows([]float64{1.5, -2}, []float64{3, 4}), 0)
		if labels, _ := m.Labels(); !slices.Equal(labels, want) {
			t.Errorf("%q has the labels %q", text, labels)
		}
	}
	for text, phrase := range map[string]string{
		`{"v": [1.5, 2]}` + "\n" + `{"v": [1]}`:    "has 1 numbers",
		`{"v": [1.5, 2]}` + "\n" + `{"w": [1, 2]}`: "no list in",
		`{"v": [1.5, 2]}` + "\n" + `{"v": [1, 2`:   "record 2",
		`[[1.5, 2], [1, 2]`:                        "",
		`{"v": [1.5], "w": [2]}`:                   "Options.Array",
		`{"text": "hello"}`:                        "no field holds a list",
		"id,v\na,[0.1 0.2 ... 0.3]\n":              "cut short",
		"id,year,v\na,2001,[0.1 0.2]\n":            "Options.Drop",
		"id,v\na,[0.1 0.2]\nb,\nc,[0.3 0.4]\n":     "no list in",
	} {
		_, _, err := format.Parse(strings.NewReader(text), nil)
		Fails(t, err, phrase)
	}
}

func tensorFile(header string, contents ...uint16) []byte {
	file := append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)
	return Must(binary.Append(file, binary.LittleEndian, contents))
}

func TestSafetensorsOfHalfPrecision(t *testing.T) {
	const header = `{"__metadata__":{"format":"pt"},"h":{"dtype":"F16","shape":[1,2],"data_offsets":[0,4]},` +
		`"b":{"dtype":"BF16","shape":[1,2],"data_offsets":[4,8]}}  `
	file := tensorFile(header, 0x3e00, 0xc000, 0x3fc0, 0xc000)
	for _, name := range []string{"h", "b"} {
		m, _, err := format.Parse(bytes.NewReader(file), &format.Options{Array: name, MemoryLimit: 1 << 30})
		OK(t, err)
		Same(t, name, m, Rows([]float64{1.5, -2}), 0)
		m.Close()
	}
	_, _, err := format.Parse(bytes.NewReader(file), nil)
	Fails(t, err, "choose one")

	path := filepath.Join(t.TempDir(), "huge.safetensors")
	OK(t, os.WriteFile(path, tensorFile(fmt.Sprintf(`{"x":{"dtype":"F16","shape":[1000000,1000000],"data_offsets":[0,%d]}}`, int(2e12)), 1), 0o600))
	_, _, err = format.Read(path, &format.Options{MemoryLimit: 1 << 28})
	Fails(t, err, "truncated or damaged")
}

func FuzzEmbeddings(f *testing.F) {
	for text := range spellingsOfEmbeddings {
		f.Add([]byte(text))
	}
	f.Add(tensorFile(`{"x":{"dtype":"BF16","shape":[1,1,2],"data_offsets":[0,4]}}`, 1, 2))
	f.Fuzz(func(t *testing.T, file []byte) {
		if m, _, err := format.Parse(bytes.NewReader(file), nil); err == nil {
			if rows, columns := m.Dims(); m.NonZeros() > rows*columns {
				t.Errorf("%d entries in %d x %d", m.NonZeros(), rows, columns)
			}
		}
	})
}

func TestParquetIsWrittenWithItsLabelsInOrder(t *testing.T) {
	rows, columns := []string{"007", "=b"}, []string{"z", "a,b", "10"}
	x := Must(Stored(Rows([]float64{1.5, 0, 3}, []float64{-1, 2, 0.25}), 0).WithLabels(rows, columns))
	path := filepath.Join(t.TempDir(), "x.parquet")
	OK(t, format.Write(path, x))
	m, _, err := format.Read(path, nil)
	OK(t, err)
	Same(t, "cells", m, x, 0)
	if r, c := m.Labels(); !slices.Equal(r, rows) || !slices.Equal(c, columns) {
		t.Errorf("the labels are %q and %q", r, c)
	}
}
