package corpus

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strconv"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
)

// tally adds up one row of counts.
type tally struct {
	sums    []float64
	touched []int32
}

func (t *tally) add(word int32, weight float64) {
	if t.sums[word] == 0 {
		t.touched = append(t.touched, word)
	}
	t.sums[word] += weight
}

// drain appends the row in order of column, and clears it.
func (t *tally) drain(index []int32, values []float64) ([]int32, []float64) {
	if len(t.touched)*32 < len(t.sums) {
		slices.Sort(t.touched)
	} else {
		t.touched = t.touched[:0]
		for word, sum := range t.sums {
			if sum != 0 {
				t.touched = append(t.touched, int32(word))
			}
		}
	}
	for _, word := range t.touched {
		index, values = append(index, word), append(values, t.sums[word])
	}
	t.clear()
	return index, values
}

func (t *tally) clear() {
	for _, word := range t.touched {
		t.sums[word] = 0
	}
	t.touched = t.touched[:0]
}

// ByDocument counts each word, a column, in each document, a row labelled by its id, or as FILE:LINE or FILE.
func (c *Corpus) ByDocument(ctx context.Context) (*data.Matrix, error) {
	b := data.Block{Rows: len(c.documents), Columns: len(c.Words), Start: []int{0}}
	row, growth := tally{sums: make([]float64, len(c.Words))}, memory.Watch()
	err := c.eachBuffer(func(ids []int32) error {
		for _, id := range ids {
			if id != EndOfDocument {
				row.add(id, 1)
				continue
			}
			b.Index, b.Values = row.drain(b.Index, b.Values)
			b.Start = append(b.Start, len(b.Index))
		}
		return cmp.Or(ctx.Err(), growth.Check())
	})
	if err != nil {
		return nil, err
	}
	labels := c.ids
	for _, d := range c.documents[len(labels):] {
		labels = append(labels, c.names[d.file])
		if d.line > 0 {
			labels[len(labels)-1] += ":" + strconv.Itoa(int(d.line))
		}
	}
	return labelled(b, labels, c.Words)
}

func labelled(b data.Block, rows, columns []string) (*data.Matrix, error) {
	m, err := data.New(b)
	if err != nil {
		return nil, err
	}
	return m.WithReading(data.Reading{Entries: true}).WithLabels(rows, columns)
}

// chunkIDs is how much of the stream is indexed at a time.
var chunkIDs int64 = 1 << 25

// ByWindow counts, for each word, the words at most window places before or after it in a document.
func (c *Corpus) ByWindow(ctx context.Context, window int) (*data.Matrix, error) {
	return c.pairs(ctx, window, false)
}

// ByDistance is ByWindow with each pair counted as one over its distance, as GloVe has it.
func (c *Corpus) ByDistance(ctx context.Context, window int) (*data.Matrix, error) {
	return c.pairs(ctx, window, true)
}

func (c *Corpus) pairs(ctx context.Context, window int, byDistance bool) (*data.Matrix, error) {
	if window < 1 {
		return nil, fmt.Errorf("the window must be at least 1, not %d", window)
	}
	reach := min(int64(window), c.length)
	w := windows{weights: slices.Repeat([]float64{1}, int(reach)), words: len(c.Words)}
	for d := range w.weights {
		if byDistance {
			w.weights[d] /= float64(d + 1)
		}
	}
	total := data.Block{Rows: w.words, Columns: w.words, Start: make([]int, w.words+1)}
	buffer := make([]int32, min(c.length, chunkIDs+2*reach))
	for from := int64(0); from < c.length; from += chunkIDs {
		before := min(from, reach)
		ids, err := c.ReadAt(buffer, from-before)
		if err != nil {
			return nil, err
		}
		w.index(ids, int(before), int(min(before+chunkIDs, int64(len(ids)))))
		if total, err = w.addTo(ctx, total); err != nil {
			return nil, err
		}
	}
	return labelled(total, c.Words, c.Words)
}

// windows lists the places of each word in a chunk of the stream. A word's row is then summed in
// one small array, with no table of pairs.
type windows struct {
	weights []float64 // by distance
	words   int
	ids     []int32
	start   []int32 // word w is at places[start[w]:start[w+1]]
	places  []int32
}

// index lists the places [from, to); the ids around them serve only as context.
func (w *windows) index(ids []int32, from, to int) {
	w.ids, w.start, w.places = ids, make([]int32, w.words+1), slices.Grow(w.places[:0], to-from)[:to-from]
	for _, id := range ids[from:to] {
		if id != EndOfDocument {
			w.start[id+1]++
		}
	}
	for word := range w.words {
		w.start[word+1] += w.start[word]
	}
	next := slices.Clone(w.start)
	for place := from; place < to; place++ {
		if id := ids[place]; id != EndOfDocument {
			w.places[next[id]] = int32(place)
			next[id]++
		}
	}
}

// addTo returns total plus the chunk's counts. It sums every row twice, first only for its size,
// so that the result is allocated once and exactly.
func (w *windows) addTo(ctx context.Context, total data.Block) (data.Block, error) {
	out := data.Block{Rows: w.words, Columns: w.words, Start: make([]int, w.words+1)}
	w.eachRow(ctx, total, func(word int, row *tally) {
		out.Start[word+1] = len(row.touched)
		row.clear()
	})
	for word := range w.words {
		out.Start[word+1] += out.Start[word]
	}
	entries := out.Start[w.words]
	if err := memory.Check(fmt.Sprintf("%d pairs of words", entries), 24*float64(entries)); err != nil {
		return out, wording.Errorf("%w; raise Options.MinCount, or lower EmbedSettings.Window or Options.MaxVocabulary", err)
	}
	out.Index, out.Values = make([]int32, entries), make([]float64, entries)
	w.eachRow(ctx, total, func(word int, row *tally) { row.drain(out.Index[:out.Start[word]], out.Values[:out.Start[word]]) })
	return out, ctx.Err()
}

func (w *windows) eachRow(ctx context.Context, total data.Block, visit func(word int, row *tally)) {
	tasks := min(w.words, 8*runtime.GOMAXPROCS(0))
	parallel.For(tasks, func(task int) {
		row := tally{sums: make([]float64, w.words)}
		for word := task; word < w.words && ctx.Err() == nil; word += tasks {
			columns, values := total.Row(word)
			for p, column := range columns {
				row.add(column, values[p])
			}
			for _, place := range w.places[w.start[word]:w.start[word+1]] {
				w.addContext(&row, int(place), -1)
				w.addContext(&row, int(place), 1)
			}
			visit(word, &row)
		}
	})
}

func (w *windows) addContext(row *tally, place, direction int) {
	for _, weight := range w.weights {
		place += direction
		if uint(place) >= uint(len(w.ids)) || w.ids[place] == EndOfDocument {
			return
		}
		row.add(w.ids[place], weight)
	}
}
