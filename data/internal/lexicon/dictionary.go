package lexicon

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/lowrank-go/lowrank/data/internal/sheet"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

// banned is the frequency of a word that a user's dictionary gives none, so that it is always cut.
const banned = 1e-9

// dictionary has words with their frequencies, and with zero what only starts a word.
type dictionary struct {
	frequencies map[string]float64
	total       float64
}

func (d *dictionary) add(word string, frequency float64) {
	for end := range word {
		if _, known := d.frequencies[word[:end]]; !known && end > 0 {
			d.frequencies[word[:end]] = 0
		}
	}
	d.frequencies[word] = frequency
	d.total += frequency
}

var builtInDictionary = sync.OnceValues(func() (*dictionary, error) {
	const room = 500_000
	d := &dictionary{frequencies: make(map[string]float64, room)}
	for _, compressed := range [][]byte{others, Pairs} {
		plain, err := textfile.Decompress(bytes.NewReader(compressed))
		if err != nil {
			return nil, err
		}
		err = textfile.EachLine(plain, func(line []byte) error {
			word, digits, _ := strings.Cut(string(line), " ")
			frequency, err := strconv.ParseFloat(digits, 64)
			d.add(word, frequency)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return d, nil
})

var lastTag = regexp.MustCompile(`[ \t]+[A-Za-z]+$`)

// userEntry reads a line of a user's dictionary, whose tag may be any word. No frequency is -1.
func userEntry(line string) (word string, frequency float64, err error) {
	for _, entry := range []string{line, lastTag.ReplaceAllString(line, "")} {
		if word, frequency, ok := sheet.DictionaryEntry(entry); ok {
			return word, frequency, nil
		}
	}
	return "", 0, fmt.Errorf("the dictionary's line %.40q is not a word, with a frequency and a tag if any", line)
}
