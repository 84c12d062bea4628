package corpus

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
)

// looks is what the starts of the files show about their form.
type looks struct {
	structured               string // a file that seems to have columns
	colored                  string // a file with escape sequences
	lines, blank, full, long int    // full lines are about as wide as a page
}

func (l *looks) lookAt(name string, head []byte) {
	const narrowest, widest = 55, 100
	var tabs, commas []int
	for line := range bytes.Lines(head) {
		switch width := utf8.RuneCount(bytes.TrimSpace(line)); {
		case width == 0:
			l.blank++
			continue
		case width > widest:
			l.long++
		case width >= narrowest:
			l.full++
		}
		l.lines++
		if len(tabs) < 20 && line[len(line)-1] == '\n' {
			tabs = append(tabs, bytes.Count(bytes.TrimSpace(line), []byte("\t")))
			commas = append(commas, bytes.Count(line, []byte(","))-bytes.Count(line, []byte(", ")))
		}
	}
	if l.colored == "" && bytes.Contains(head, []byte("\x1b[")) {
		l.colored = name
	}
	columns := func(counts []int) bool { return len(counts) > 2 && slices.Min(counts) > 0 }
	extension := textfile.Extension(name)
	if l.structured == "" && (isJSON(head) || columns(tabs) || columns(commas) || extension == ".csv" || extension == ".tsv") {
		l.structured = name
	}
}

func (l *looks) wrapped() bool {
	return l.lines >= 10 && 20*l.long < l.lines && (4*l.full > l.lines && 30*l.blank > l.lines || 4*l.full > 3*l.lines)
}

// advise notes what looks amiss, and the option that would mend it. It refuses text whose words would be nonsense.
func (r *reader) advise() error {
	switch {
	case r.options.Document != "":
	case r.structured != "":
		return wording.Errorf("%s looks like CSV, TSV or JSON Lines, and all of each line would count as text; "+
			"Options.TextColumn reads a column, and Options.Document=line says that this is meant", r.structured)
	case r.wrapped():
		r.note("the text looks hard-wrapped, and each line counts as a document; " +
			"use Options.Document=paragraph, Options.Document=file, or Options.Document=line if this is meant")
	}
	var long, all int64 // in bytes, since one such token stands for many words
	for id, word := range r.Words {
		size := r.Counts[id] * int64(len(word))
		all += size
		if unsegmented(word) {
			long += size
		}
	}
	if 4*long > all && r.options.Tokens == "" {
		return wording.Errorf("the text looks unsegmented, so whole phrases would count as words; " +
			"use Options.Tokens=jieba for Chinese, or Options.Tokens=chars; Options.Tokens=words says that this is meant")
	}
	if r.colored != "" {
		r.note("%s has a terminal's colour codes, whose letters and digits count as words; remove them", r.colored)
	}
	if ids := slices.Compact(slices.Sorted(slices.Values(r.ids))); len(ids) < len(r.ids) {
		r.note("%d documents have the id of an earlier one", len(r.ids)-len(ids))
	}
	return nil
}
