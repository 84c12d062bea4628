package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

var (
	// entryPattern is a word, its frequency and an optional tag.
	entryPattern = regexp.MustCompile(`^"?(.+?)"?[ \t,;]+"?(\d+(?:\.\d+)?)"?(?:[ \t,;]+"?[A-Za-z]*"?)?$`)
	hanPattern   = regexp.MustCompile(`^\p{Han}[^\s,;]*$`)
)

// looksLikeDictionary reports whether most lines are entries for Chinese words, which seldom repeat.
func looksLikeDictionary(sample []byte) bool {
	lines, words, pairs := 0, 0, 0
	var distinct labeller
	for line := range bytes.Lines(sample) {
		if line = bytes.TrimSpace(line); len(bytes.Trim(line, ",;")) == 0 {
			continue
		}
		lines++
		if entry := entryPattern.FindSubmatch(line); entry != nil && hanPattern.Match(entry[1]) {
			distinct.number(string(entry[1]))
			if words++; utf8.RuneCount(entry[1]) == 2 {
				pairs++
			}
		}
	}
	return pairs > 0 && 2*words > lines && 10*len(distinct.labels) >= 9*words
}

func (p *parser) dictionary(text io.Reader) error {
	var first, second labeller
	started := false
	err := textfile.EachLine(text, func(line []byte) error {
		if !textfile.Valid(line) {
			return textfile.ErrEncoding
		}
		entry := entryPattern.FindSubmatch(line)
		switch {
		case entry != nil:
		case len(bytes.Trim(line, ",;")) == 0 || line[0] == '#':
			return nil
		case !started:
			p.note("skipped %s above the entries", quote(string(line)))
			return nil
		default:
			return fmt.Errorf("%s is not a word, its frequency and an optional tag", quote(string(line)))
		}
		started = true
		word := []rune(string(entry[1]))
		frequency, err := plainNumber(entry[2], false)
		switch {
		case err != nil || len(word) != 2:
		case frequency < p.MinCount:
			p.info.RareWords = append(p.info.RareWords, string(word))
		default:
			p.add(first.number(string(word[0])), second.number(string(word[1])), frequency)
		}
		return err
	})
	if err == nil && len(first.labels) == 0 {
		return errors.New("the dictionary has no two-character word that is frequent enough, so the matrix has no rows")
	}
	p.rowLabels, p.columnLabels = first.labels, second.labels
	p.rows, p.columns = len(first.labels), len(second.labels)
	return err
}
