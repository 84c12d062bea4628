package format_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/internal/processes"
	. "github.com/lowrank-go/lowrank/internal/testkit"
)

// folderOf writes files, given as names and contents in turn.
func folderOf(t *testing.T, files ...string) string {
	folder := t.TempDir()
	for file := range slices.Chunk(files, 2) {
		path := filepath.Join(folder, file[0])
		OK(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(file[1]), 0o600)))
	}
	return folder
}

// stacked is what all processes have read, put together.
type stacked struct {
	columns, rows, notes []string
	cells                [][]float64
	counts               []int // of each process's rows
}

func readTogether(t *testing.T, count int, options format.Options, paths ...string) (s stacked, err error) {
	parts := make([]*data.Matrix, count)
	outcomes := Processes(count, func(p *processes.Communicator) error {
		m, info, err := format.ReadShards(processes.With(t.Context(), p), paths, &options)
		if parts[p.Index()] = m; p.Leads() {
			s.notes = info.Notes
		}
		return err
	})
	if outcomes[0] != nil {
		return s, outcomes[0]
	}
	_, s.columns = parts[0].Labels()
	for _, m := range parts {
		rows, columns := m.Labels()
		if !slices.Equal(columns, s.columns) {
			t.Fatalf("the count have the columns %q and %q", s.columns, columns)
		}
		count, _ := m.Dims()
		for i := range count {
			s.cells = append(s.cells, mat.Row(nil, i, m))
		}
		s.rows, s.counts = append(s.rows, rows...), append(s.counts, count)
		m.Close()
	}
	return s, nil
}

func TestShardsOfTripletsAreTheFileThatTheyWereCutFrom(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		rng, prefix := Rand(r), rapid.SampledFrom([]string{"", "c"}).Draw(r, "prefix")
		var files []string
		whole, row := "", 0
		for shard := range rapid.IntRange(2, 6).Draw(r, "shards") {
			text := ""
			for range 1 + rng.IntN(5) {
				row++
				for range 1 + rng.IntN(4) {
					text += fmt.Sprintf("r%d,%s%d,%d\n", row, prefix, rng.IntN(15), 1+rng.IntN(9))
				}
			}
			files, whole = append(files, fmt.Sprint(shard, ".csv"), text), whole+text
		}
		options := format.Options{Format: format.Triplets, MemoryLimit: rapid.SampledFrom([]int64{0, 1 << 28}).Draw(r, "limit")}
		got, err := readTogether(t, rapid.IntRange(1, 4).Draw(r, "processes"), options, folderOf(t, files...))
		OK(r, err)
		want, _, err := format.Parse(strings.NewReader(whole), &format.Options{Format: format.Triplets})
		OK(r, err)
		if rows, columns := want.Labels(); !slices.Equal(got.rows, rows) || !slices.Equal(got.columns, columns) {
			r.Fatalf("the labels are %q by %q, want %q by %q", got.rows, got.columns, rows, columns)
		}
		Same(r, "matrix", Rows(got.cells...), want, 0)
	})
}

func TestShardsAreStacked(t *testing.T) {
	const banner = "%%MatrixMarket matrix coordinate real general\n"
	for name, c := range map[string]struct {
		files       []string
		want, notes string
	}{
		"tables in another order":       {[]string{"a.csv", "id,x,y\np,1,2\n", "b.csv", "\ufeffid;y;x\r\nq;3;4\r\n"}, "[p q] [x y] [[1 2] [4 3]]", ""},
		"a table that lacks a rare one": {[]string{"a.csv", "id,x,y\np,1,2\n", "b.csv", "id,y,z,x\nq,3,4,5\nr,1,0,1\ns,2,0,2\n"}, "[p q r s] [x y z] [[1 2 0] [5 3 4] [1 1 0] [2 2 0]]", `a.csv: it lacks 1 of the 3 columns, such as "z"`},
		"numbered headers":              {[]string{"a.csv", "id,2020,2019\np,1,2\nq,1,3\n", "b.csv", "id,2020,2019\nr,3,4\ns,1,1\n"}, "[p q r s] [2020 2019] [[1 2] [1 3] [3 4] [1 1]]", ""},
		"repeated columns":              {[]string{"a.csv", "id,x,x,y\np,1,2,3\n", "b.csv", "id,x,x,y\nq,4,5,6\n"}, "[p q] [x x y] [[1 2 3] [4 5 6]]", ""},
		"a row twice in one":            {[]string{"a.csv", "id,x,y,z\np,1,2,3\np,1,1,1\n", "b.csv", "id,x,y,z\nq,4,5,6\n"}, "[p p q] [x y z] [[1 2 3] [1 1 1] [4 5 6]]", ""},
		"no labels":                     {[]string{"a.mtx", banner + "1 2 1\n1 2 7\n", "b.mtx", banner + "2 2 0\n"}, "[] [] [[0 7] [0 0] [0 0]]", ""},
		"svmlight of two widths":        {[]string{"a.svm", "1 2:5\n", "b.svm", "0 0:1 3:2\n"}, "[] [0 1 2 3] [[0 0 5 0] [1 0 0 2]]", ""},
		"partitions and their litter": {[]string{
			"day=1/a.csv", "id,x,y\np,1,2\n", "day=2/a.csv", "id,x,y\nq,3,4\n", "_SUCCESS", "", ".git/config", "", "day=1/.a.csv.crc", "?", "README.txt", "two words\n",
		}, "[p q] [x y] [[1 2] [3 4]]", "passed over what is no matrix by its name: README.txt"},
	} {
		for processes := 1; processes <= 3; processes++ {
			s, err := readTogether(t, processes, format.Options{}, folderOf(t, c.files...))
			if got := fmt.Sprint(s.rows, s.columns, s.cells); err != nil || got != c.want || !strings.Contains(strings.Join(s.notes, "\n"), c.notes) {
				t.Errorf("%s, in %d processes: got %s, %q, %v", name, processes, got, s.notes, err)
			}
		}
	}
}

func TestShardsThatDoNotFitAreRefused(t *testing.T) {
	for phrase, files := range map[string][]string{
		`the row "p" is in both`:            {"a.csv", "id,x,y\np,1,2\n", "b.csv", "id,x,y\nq,3,4\n", "c.csv", "id,x,y\np,3,4\n"},
		"b.csv have none; give every":       {"a.csv", "x,y\n1.5,2\n", "b.csv", "3.5,4\n"},
		"b.csv have none; if they":          {"a.csv", "id,x,y\np,1,2\n", "b.csv", "x,y\n3.5,4.5\n"},
		"no labels to match them by":        {"a.csv", "1.5,2\n", "b.csv", "3.5,4,1,1\n"},
		`two columns labelled "x"`:          {"a.csv", "id,x,x,y\np,1,2,3\n", "b.csv", "id,y,x\nq,4,5\n"},
		`none of its columns (such as "x")`: {"a.csv", "id,x,y\np,1,2\n", "b.csv", "id,u,v\nq,3,4\n"},
		"b.csv: line 2":                     {"a.csv", "id,x,y\np,1,2\n", "b.csv", "id,x,y\nq,3,oops\nr,1,2\n"},
		"b.csv: the file is empty":          {"a.csv", "id,x,y\np,1,2\n", "b.csv", ""},
		"a folder with no matrix file":      {"_SUCCESS", ""},
		"give its labels":                   {"matrix.mtx", "", "features.tsv", ""},
	} {
		for processes := 1; processes <= 4; processes++ {
			_, err := readTogether(t, processes, format.Options{}, folderOf(t, files...))
			Fails(t, err, phrase)
		}
	}
	folder := folderOf(t, "a.csv", "1.5,2\n")
	_, err := readTogether(t, 1, format.Options{}, folder, filepath.Join(folder, "a.csv"))
	Fails(t, err, "would count twice")
	_, err = readTogether(t, 2, format.Options{}, "-")
	Fails(t, err, "standard input")
}

func TestOneRepeatedRowIsFoundAmongMany(t *testing.T) {
	var files []string
	for shard := range 3 {
		var text strings.Builder
		for row := range 100_000 {
			fmt.Fprintf(&text, "u%d,x,1\n", shard*100_000+row)
		}
		files = append(files, fmt.Sprint(shard, ".csv"), text.String())
	}
	options := format.Options{Format: format.Triplets}
	Near(t, "rows", float64(len(Must(readTogether(t, 2, options, folderOf(t, files...))).rows)), 300_000, 0)
	files[5] += "u77777,y,1\n"
	_, err := readTogether(t, 2, options, folderOf(t, files...))
	Fails(t, err, `"u77777" is in both`, "0.csv and", "2.csv")
}

func TestShardsAreDealtByTheirSizes(t *testing.T) {
	var files []string
	for i, rows := range []int{9, 1, 2, 3, 3, 4, 5} {
		files = append(files, fmt.Sprint(i, ".csv"), strings.Repeat("1.5,2.5\n", rows))
	}
	for processes, want := range map[int]string{2: "[15 12]", 3: "[9 9 9]", 9: "[9 1 2 3 3 4 5 0 0]"} {
		if got := fmt.Sprint(Must(readTogether(t, processes, format.Options{}, folderOf(t, files...))).counts); got != want {
			t.Errorf("%d processes have %s rows, want %s", processes, got, want)
		}
	}
}

func TestProcessesMustSeeTheSameShards(t *testing.T) {
	folders := []string{folderOf(t, "a.csv", "1.5,2\n"), folderOf(t, "b.csv", "1.5,2\n")}
	Fails(t, Processes(2, func(p *processes.Communicator) error {
		_, _, err := format.ReadShards(processes.With(t.Context(), p), folders[p.Index():][:1], nil)
		return err
	})[0], "see different files")
}
