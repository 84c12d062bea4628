package lexicon

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-ego/gse"

	"github.com/lowrank-go/lowrank/data/internal/sheet"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

// loadHMM fills a table that all of gse's segmenters share.
var loadHMM = sync.OnceFunc(func() { new(gse.Segmenter).LoadModel() })

// Segmenter returns a function that cuts a run of lower-case letters into words as Jieba does: by the
// dictionary, and by a hidden Markov model for names and other words that it lacks. Each further entry
// is a line of a user dictionary: a word, and its frequency and tag if any.
func Segmenter(entries ...string) (func(string) []string, error) {
	loadHMM()
	s := &gse.Segmenter{Dict: gse.NewDict()}
	add := func(word string, frequency float64) error {
		// gse gives a character that only starts words no chance to stand alone, and then cuts all before it badly.
		_, size := utf8.DecodeRuneInString(word)
		if known, _, _ := s.Find(word[:size]); known == 0 && size < len(word) {
			if err := s.AddToken(word[:size], 1); err != nil {
				return err
			}
		}
		if known, _, _ := s.Find(word); known > 0 {
			return s.ReAddToken(word, frequency)
		}
		return s.AddToken(word, frequency)
	}
	for _, compressed := range [][]byte{others, Pairs} {
		if err := eachWord(compressed, add); err != nil {
			return nil, err
		}
	}
	for _, entry := range entries {
		word, frequency, ok := sheet.DictionaryEntry(entry)
		if !ok {
			return nil, fmt.Errorf("the dictionary's line %.40q is not a word, with a frequency and a tag if any", entry)
		}
		word = strings.ToLower(word)
		if frequency < 0 {
			frequency = enough(s, word)
		}
		if err := add(word, max(frequency, 1e-9)); err != nil {
			return nil, err
		}
	}
	return func(text string) (cut []string) {
		const mostRunes = 1000 // the model's work grows as the square of a run
		for run := range slices.Chunk([]rune(text), mostRunes) {
			cut = append(cut, s.Cut(string(run), true)...)
		}
		return cut
	}, nil
}

// enough returns a frequency at which a word is likelier than its parts.
func enough(s *gse.Segmenter, word string) float64 {
	total := s.Dict.TotalFreq()
	frequency := total
	for _, part := range s.Cut(word, false) {
		known, _, _ := s.Find(part)
		frequency *= max(known, 1) / total
	}
	return frequency + 1
}

func eachWord(compressed []byte, visit func(word string, frequency float64) error) error {
	plain, err := textfile.Decompress(bytes.NewReader(compressed))
	if err != nil {
		return err
	}
	return textfile.EachLine(plain, func(line []byte) error {
		word, digits, _ := strings.Cut(string(line), " ")
		frequency, err := strconv.ParseFloat(digits, 64)
		if err != nil {
			return err
		}
		return visit(strings.ToLower(word), frequency)
	})
}
