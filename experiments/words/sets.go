package words

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

// Pair is two words and how similar people find them.
type Pair struct {
	A, B       string
	Similarity float64
}

// Analogy is four words: the first is to the second as the third is to the fourth.
type Analogy [4]string

// ReadPairs reads lines of two words and a number, separated by tabs, semicolons, commas or spaces.
// It skips comments that start with #, and a title or header.
func ReadPairs(path string) ([]Pair, error) { return readSet(path, parsePair) }

// ReadAnalogies reads lines of four words, separated as for ReadPairs. It also skips section
// names, which start with a colon.
func ReadAnalogies(path string) ([]Analogy, error) { return readSet(path, parseAnalogy) }

// parsePair allows an index before the two words.
func parsePair(fields []string) (Pair, error) {
	if len(fields) > 3 && strings.Trim(fields[0], "0123456789") == "" {
		fields = fields[1:]
	}
	for i := 2; i < len(fields); i++ {
		similarity, err := strconv.ParseFloat(strings.Replace(fields[i], ",", ".", 1), 64)
		if err == nil && !math.IsNaN(similarity) {
			return Pair{fields[0], fields[1], similarity}, nil
		}
		if strings.ContainsFunc(fields[i], unicode.IsDigit) || i == 3 { // one tag may stand between, as in SimLex-999
			break
		}
	}
	return Pair{}, errors.New("expected two words and a number")
}

func parseAnalogy(fields []string) (Analogy, error) {
	if len(fields) != 4 {
		return Analogy{}, errors.New("expected four words")
	}
	return Analogy(fields), nil
}

func readSet[Item Pair | Analogy](path string, parse func([]string) (Item, error)) (items []Item, err error) {
	err = textfile.With(path, func(file *os.File) error {
		items, err = parseSet(file, parse)
		return err
	})
	return items, err
}

func parseSet[Item Pair | Analogy](file io.Reader, parse func([]string) (Item, error)) (items []Item, err error) {
	plain, err := textfile.Decompress(file)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Decode(plain, "")
	if err != nil {
		return nil, err
	}
	fault := errors.New("the test set is empty")
	err = textfile.EachLine(text, func(line []byte) error {
		if !textfile.Valid(line) {
			return errors.New("the text is not UTF-8; save it as that")
		}
		fields := splitFields(string(line))
		if len(fields) == 0 || strings.HasPrefix(fields[0], "#") || strings.HasPrefix(fields[0], ":") {
			return nil
		}
		item, err := parse(fields)
		if err == nil {
			items = append(items, item)
		} else if len(items) == 0 && (len(fields) != 3 || !strings.ContainsFunc(fields[2], unicode.IsDigit)) {
			fault, err = fmt.Errorf("no line fits: %w", err), nil // a title or header
		}
		return err
	})
	if err == nil && len(items) == 0 {
		return nil, fault
	}
	return items, err
}

// splitFields cuts at the first separator that gives three fields, and drops empty ones.
func splitFields(line string) (fields []string) {
	for _, separator := range "\t;|, " {
		reader := csv.NewReader(strings.NewReader(line))
		reader.Comma, reader.LazyQuotes = separator, true
		cells, _ := reader.Read() // with lazy quotes one line cannot fail
		if len(cells) < 3 && separator != ' ' {
			continue
		}
		for _, cell := range cells {
			cell = strings.TrimSpace(cell)
			if cell != "" {
				fields = append(fields, cell)
			}
		}
		break
	}
	return fields
}
