package format

import (
	"fmt"
	"hash/fnv"
	"math"
	"math/bits"
	"regexp"
	"slices"
	"sort"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
	"github.com/lowrank-go/lowrank/internal/processes"
)

// checkAlike refuses shards whose columns cannot be matched, or whose layout was guessed in different ways.
func checkAlike(all []shard) error {
	for _, b := range all[1:] {
		a := all[0]
		ordered := func(firstHas bool) (has, lacks string) {
			if firstHas {
				return a.Path, b.Path
			}
			return b.Path, a.Path
		}
		switch {
		case a.ColumnLabels != b.ColumnLabels:
			has, lacks := ordered(a.ColumnLabels)
			return fault.Errorf(data.ErrMismatch,
				"the columns of %s have labels and those of %s have none; give every shard a header, or say Options.Header", has, lacks)
		case a.RowLabels != b.RowLabels:
			has, lacks := ordered(a.RowLabels)
			return fault.Errorf(data.ErrMismatch, "the rows of %s have labels and those of %s have none; "+
				"if they are laid out alike, say Options.Format or Options.RowLabels", has, lacks)
		case !a.ColumnLabels && a.Columns != b.Columns:
			return fault.Errorf(data.ErrMismatch, "%s has %d columns and %s has %d, and there are no labels to match them by",
				a.Path, a.Columns, b.Path, b.Columns)
		case a.Heading != b.Heading && a.Repeated+b.Repeated != "":
			has, other := ordered(a.Repeated != "")
			return fault.Errorf(data.ErrMismatch,
				"%s has two columns labelled %s, so %s must have the same columns in the same order",
				has, quote(max(a.Repeated, b.Repeated)), other)
		}
	}
	return nil
}

var numbersAndQuotes = regexp.MustCompile(`"[^"]*"|\d+`)

// mergeNotes keeps the first of the notes that differ only in their particulars.
func mergeNotes(all []shard) (notes []string) {
	type kind struct {
		path, note string
		count      int
	}
	var kinds []kind
	var patterns labeller
	for _, s := range all {
		if s.Format != all[0].Format {
			s.Notes = append(slices.Clip(s.Notes), fmt.Sprintf("read as %s, and %s as %s", s.Format, all[0].Path, all[0].Format))
		}
		for _, note := range s.Notes {
			at := patterns.number(numbersAndQuotes.ReplaceAllString(note, ""))
			if at == len(kinds) {
				kinds = append(kinds, kind{path: s.Path, note: note})
			}
			kinds[at].count++
		}
	}
	for _, k := range kinds {
		if k.count > 1 {
			k.note += fmt.Sprintf(" (likewise in %d more)", k.count-1)
		}
		notes = append(notes, textfile.Name(k.path)+": "+k.note)
	}
	return notes
}

// checkTables tells of a table that lacks some of the columns. One that shares none has most
// likely been misread, as when its first row was taken for a header.
func (s *stack) checkTables(labels []string, places []int32, info *Info) error {
	holders, fullness := make([]float64, len(labels)), make([]float64, len(labels))
	for j, place := range places {
		holders[place], fullness[place] = s.holders[j], s.fullness[j]
	}
	if err := processes.Sum(s.processes, holders, fullness); err != nil {
		return err
	}
	var notes []string
	var alone error
	end := 0
	for i, columns := range s.tables {
		end += s.shards[i].Rows
		if columns == nil || len(columns) == len(labels) {
			continue
		}
		has, shares := make([]bool, len(labels)), false
		for _, j := range columns {
			has[places[j]], shares = true, shares || holders[places[j]] > 1
		}
		if !shares && alone == nil {
			alone = fault.Errorf(data.ErrMismatch,
				"%s was read as a table, and none of its columns (such as %s) is in another shard; correct its header, or say Options.Format",
				s.shards[i].Path, quote(labels[places[columns[0]]]))
		}
		absent, unknown := "zero", "unknown, unless they are mostly zeros"
		if s.Partial {
			unknown = "unknown"
		}
		for j, present := range has {
			if !present && (s.Partial || fullness[j] > 0 && s.Blanks != Zero) {
				absent = unknown
				for row := end - s.shards[i].Rows; row < end; row++ {
					s.builder.Add(row, j, math.NaN()) // which only one process can, and its places are those of all
				}
			}
		}
		if err := s.builder.Err(); err != nil && alone == nil {
			alone = fmt.Errorf("%s lacks some columns: %w", s.shards[i].Path, err)
		}
		notes = append(notes, fmt.Sprintf("%s: it lacks %d of the %d columns, such as %s; they count as %s", s.shards[i].Path,
			len(labels)-len(columns), len(labels), quote(labels[slices.Index(has, false)]), absent))
	}
	if err := s.processes.Agree(alone); err != nil {
		return err
	}
	byProcess, err := processes.Gather(s.processes, notes)
	notes = slices.Concat(byProcess...)
	if len(notes) > 1 {
		notes = []string{fmt.Sprintf("%s (likewise in %d more)", notes[0], len(notes)-1)}
	}
	info.Notes = append(info.Notes, notes...)
	return err
}

// digest is the same in every process, and evenly spread.
func digest(texts ...string) uint64 {
	hash := fnv.New64a()
	for _, text := range texts {
		_, _ = hash.Write([]byte(text + "\x00")) // a hash cannot fail
	}
	return hash.Sum64() * 0x9e3779b97f4a7c15
}

// eachShardsRows visits this process's shards with their row labels.
func (s *stack) eachShardsRows(visit func(path string, labels []string)) {
	rest := s.rowLabels
	for _, own := range s.shards {
		visit(own.Path, rest[:own.Rows])
		rest = rest[own.Rows:]
	}
}

// checkRowsApart refuses a row label that is in two shards. No process can hold all labels, so they
// compare digests first, and then only the labels whose digests met.
func (s *stack) checkRowsApart() error {
	digests := make([]uint64, 0, len(s.rowLabels))
	s.eachShardsRows(func(_ string, labels []string) {
		from := len(digests)
		for _, label := range labels {
			digests = append(digests, digest(label))
		}
		slices.Sort(digests[from:])
		digests = digests[:from+len(slices.Compact(digests[from:]))] // within a shard, a label may repeat
	})
	suspects, err := repeatedDigests(s.processes, digests)
	if err != nil || len(suspects) == 0 {
		return err
	}
	var own [][2]string
	s.eachShardsRows(func(path string, labels []string) {
		for _, label := range labels {
			if _, suspect := slices.BinarySearch(suspects, digest(label)); suspect {
				own = append(own, [2]string{label, path})
			}
		}
	})
	found, err := processes.Gather(s.processes, own)
	homes := map[string]string{}
	for _, pair := range slices.Concat(found...) {
		if home, seen := homes[pair[0]]; seen && home != pair[1] {
			return fault.Errorf(data.ErrMismatch,
				"the row %s is in both %s and %s; split the data by row, or join the files, or give the rows labels of their own",
				quote(pair[0]), home, pair[1])
		}
		homes[pair[0]] = pair[1]
	}
	return err
}

// repeatedDigests returns, ascending, the least of the digests that occur twice among the processes.
// They go round a slice of the range at a time, and each process looks at one part of that slice.
func repeatedDigests(t *processes.Communicator, digests []uint64) ([]uint64, error) {
	const perRound, enough = 1 << 18, 256
	slices.Sort(digests)
	total, _, err := t.Count(len(digests))
	rounds, size := 1+total/perRound, t.Size()
	parts := func(sorted []uint64, from, to int) []uint64 {
		start := func(part int) int {
			return sort.Search(len(sorted), func(i int) bool {
				own, _ := bits.Mul64(sorted[i], uint64(rounds*size))
				return int(own) >= part
			})
		}
		return sorted[start(from):start(to)]
	}
	var repeated []uint64
	for round := 0; round < rounds && err == nil; round++ {
		var lists [][]uint64
		lists, err = processes.Gather(t, parts(digests, round*size, (round+1)*size))
		var own []uint64
		for _, list := range lists {
			own = append(own, parts(list, round*size+t.Index(), round*size+t.Index()+1)...)
		}
		slices.Sort(own)
		for i := 1; i < len(own) && len(repeated) < enough; i++ {
			if own[i] == own[i-1] && (i == 1 || own[i] != own[i-2]) {
				repeated = append(repeated, own[i])
			}
		}
	}
	if err != nil {
		return nil, err
	}
	lists, err := processes.Gather(t, repeated)
	repeated = slices.Sorted(slices.Values(slices.Concat(lists...)))
	return repeated[:min(len(repeated), enough)], err
}
