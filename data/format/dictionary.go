package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"github.com/lowrank-go/lowrank/data/internal/sheet"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

var hanPattern = regexp.MustCompile(`^\p{Han}[^\s,;]*$`)

// looksLikeDictionary reports whether most lines are entries for Chinese words, which seldom repeat.
func looksLikeDictionary(sample []byte) bool {
	lines, words, pairs := 0, 0, 0
	var distinct labeller
	for line := range bytes.Lines(sample) {
		line = bytes.TrimSpace(line)
		if len(bytes.Trim(line, ",;")) == 0 {
			continue
		}
		lines++
		if word, _, ok := sheet.DictionaryEntry(string(line)); ok && hanPattern.MatchString(word) {
			distinct.number(word)
			words++
			if utf8.RuneCountInString(word) == 2 {
				pairs++
			}
		}
	}
	return pairs > 0 && 2*words > lines && 10*len(distinct.labels) >= 9*words
}

func (p *parser) dictionary(text io.Reader) error {
	var first, second labeller
	var entries, bare, otherLengths, comments int
	err := textfile.EachLine(text, func(line []byte) error {
		if !textfile.Valid(line) {
			return textfile.ErrEncoding
		}
		entry, frequency, ok := sheet.DictionaryEntry(string(line))
		switch {
		case ok && (frequency >= 0 || entries > 0 || hanPattern.MatchString(entry)):
		case len(bytes.Trim(line, ",;")) == 0:
			return nil
		case line[0] == '#' || entries == 0:
			comments++
			return nil
		default:
			return fmt.Errorf("%s is not a word, with a frequency and a tag if any", quote(string(line)))
		}
		entries++
		if frequency < 0 {
			frequency, bare = 1, bare+1
		}
		switch word := []rune(entry); {
		case len(word) != 2:
			otherLengths++
		case frequency < p.MinCount:
			p.info.RareWords = append(p.info.RareWords, entry)
		default:
			p.add(first.number(string(word[0])), second.number(string(word[1])), frequency)
		}
		return nil
	})
	for i, what := range []string{"lines were skipped as titles or comments", "words have no frequency, which counts as 1",
		"words do not have two characters, and were left out"} {
		if count := []int{comments, bare, otherLengths}[i]; count > 0 {
			p.note("%d %s", count, what)
		}
	}
	if err == nil && len(first.labels) == 0 {
		return errors.New("the dictionary has no two-character word that is frequent enough, so the matrix has no rows")
	}
	p.rowLabels, p.columnLabels = first.labels, second.labels
	p.rows, p.columns = len(first.labels), len(second.labels)
	return err
}
