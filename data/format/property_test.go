package format

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	. "github.com/lowrank-go/lowrank/internal/testkit"
)

var awkward = []string{
	"plain", "two words", "a, b", "x;y", `12"`, `"Big Al" Jones`, `"open`, `say "hi"`, "it's", "神兽", "café", "NA", "null", "true", "Total", "#tag",
	"007", "1999", "3.5", "1e5", "a|b", "a::b", "two\nlines", "book", "user", "data", "id", "100000000000000000001", "-", "%", `back\slash`, "tab\tin",
}

// saver writes rows as some program would.
type saver struct {
	delimiter, lineEnd, top string
	quoting                 string // "minimal", "all", or "never"
}

func drawSaver(t *rapid.T) saver {
	pick := func(name string, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, name) }
	return saver{pick("delimiter", ",", "\t", ";", "|"), pick("line end", "\n", "\r\n", "\n\n"), pick("top", "", "\ufeff", "Sales by shop\n\n", "# exported\n"), pick("quoting", "minimal", "all", "never")}
}

func (s saver) labels(t *rapid.T, name string) []string {
	return rapid.SliceOfNDistinct(rapid.SampledFrom(awkward).Filter(func(label string) bool {
		return s.quoting != "never" || !strings.ContainsAny(label, s.delimiter+"\n")
	}), 2, 6, rapid.ID).Draw(t, name)
}

// skipsTop reports whether a note only tells of the line above the header, which excuses no misreading.
func (s saver) skipsTop(note string) bool {
	return strings.Contains(s.top, "\n") && strings.HasPrefix(note, "skipped line 1 ")
}

func (s saver) save(rows [][]string) string {
	text := s.top
	for _, row := range rows {
		cells := slices.Clone(row)
		for i, cell := range cells {
			if s.quoting == "all" || s.quoting == "minimal" && strings.ContainsAny(cell, s.delimiter+"\"\n") {
				cells[i] = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
			}
		}
		text += strings.Join(cells, s.delimiter) + s.lineEnd
	}
	return text
}

func TestSavedFilesAreNeverMisreadInSilence(t *testing.T) {
	var files, equal int
	rapid.Check(t, func(t *rapid.T) {
		s := drawSaver(t)
		rowLabels, columnLabels, rng := s.labels(t, "rows"), s.labels(t, "columns"), Rand(t)
		rowLabels, columnLabels = append([]string{"first"}, rowLabels...), append([]string{"one"}, columnLabels...)
		want, unit := mat.NewDense(len(rowLabels), len(columnLabels), nil), rapid.SampledFrom([]float64{1, 0.25, -1e6}).Draw(t, "unit")
		table := [][]string{append([]string{rapid.SampledFrom([]string{"", "name", "species"}).Draw(t, "corner")}, columnLabels...)}
		triplets := rapid.SampledFrom([][][]string{nil, {{"user", "item", "rating"}}, {{"who", "what", "often"}}}).Draw(t, "header")
		for i, row := range rowLabels {
			table = append(table, []string{row})
			for j, column := range columnLabels {
				want.Set(i, j, unit*float64(1+rng.IntN(1000)))
				value := strconv.FormatFloat(want.At(i, j), 'f', -1, 64)
				table[i+1], triplets = append(table[i+1], value), append(slices.Clip(triplets), []string{row, column, value})
			}
		}
		for n, text := range []string{s.save(table), s.save(triplets)} {
			files++
			options := &Options{}
			if n == 0 && slices.Contains(columnLabels, "id") { // which is left out by design
				options.Keep = "id"
			}
			m, info, err := parse(text, options)
			if err != nil {
				continue
			}
			rows, columns := m.Labels()
			if slices.Equal(rows, rowLabels) && slices.Equal(columns, columnLabels) && mat.Equal(m, want) {
				equal++
			} else if !slices.ContainsFunc(info.Notes, func(note string) bool {
				return strings.Contains(note, "Options.") && !s.skipsTop(note)
			}) {
				t.Fatalf("%q was read as %s with the labels %q and %q, and the notes %q", text, info.Format, rows, columns, info.Notes)
			}
		}
	})
	t.Logf("%d of %d files were read back equal", equal, files)
	if 100*equal < 95*files {
		t.Error("too many were refused, or needed an option")
	}
}
