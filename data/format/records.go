package format

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

const blanks = " " // the delimiter that stands for any run of spaces and tabs

var (
	delimiters  = []string{"\t", "::", ";", "|", ",", blanks} // the rarer in other roles come first
	hintPattern = regexp.MustCompile(`^"?sep=(.)"?\n`)        // Excel's first line
)

// record is one row of a delimited file.
type record struct {
	line  int
	cells []string
}

func (r record) cell(i int) string {
	if i < 0 || i >= len(r.cells) {
		return ""
	}
	return r.cells[i]
}

// filled is the number of cells up to the last that is not empty.
func (r record) filled() int {
	n := len(r.cells)
	for n > 0 && r.cells[n-1] == "" {
		n--
	}
	return n
}

func (r record) count(is func(string) bool) int {
	n := 0
	for _, cell := range r.cells {
		if is(cell) {
			n++
		}
	}
	return n
}

func (r record) comment() bool { return strings.HasPrefix(r.cells[0], "#") }

// eachRecord visits the records that are not empty, with trimmed cells that hold until visit returns.
func eachRecord(text io.Reader, delimiter string, visit func(record) error) error {
	next := splitLines(text, delimiter)
	if comma, size := utf8.DecodeRuneInString(delimiter); delimiter != blanks && size == len(delimiter) {
		next = splitCSV(text, comma)
	}
	for {
		r, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		for i, cell := range r.cells {
			if r.cells[i] = strings.Trim(strings.TrimSpace(cell), "\x1a\ufeff"); !utf8.ValidString(cell) {
				return fmt.Errorf("line %d: %w", r.line, textfile.ErrEncoding)
			}
		}
		if r.filled() == 0 {
			continue
		}
		if err := visit(r); err != nil {
			return fmt.Errorf("line %d: %w", r.line, err)
		}
	}
}

func splitCSV(text io.Reader, comma rune) func() (record, error) {
	reader := csv.NewReader(text)
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.ReuseRecord = comma, -1, true, true
	reader.TrimLeadingSpace = comma != '\t'
	return func() (record, error) {
		cells, err := reader.Read()
		if err != nil {
			return record{}, err
		}
		line, _ := reader.FieldPos(0)
		return record{line, cells}, nil
	}
}

func splitLines(text io.Reader, delimiter string) func() (record, error) {
	lines, number := bufio.NewScanner(text), 0
	lines.Buffer(nil, math.MaxInt)
	return func() (record, error) {
		if !lines.Scan() || lines.Err() != nil {
			return record{}, cmp.Or(lines.Err(), io.EOF)
		}
		number++
		switch line := lines.Text(); {
		case delimiter != blanks:
			return record{number, strings.Split(line, delimiter)}, nil
		case strings.Contains(line, `"`): // as R writes tables
			r, err := splitCSV(strings.NewReader(strings.TrimSpace(line)), ' ')()
			return record{number, r.cells}, err
		default:
			return record{number, strings.FieldsFunc(line, func(c rune) bool { return c == ' ' || c == '\t' })}, nil
		}
	}
}

// split is a sample cut into records by one delimiter.
type split struct {
	delimiter string
	records   []record
	width     int // the number of cells that the rows of values have
	numbers   int // in the records of that width
}

func splitSample(sample []byte, delimiter string) (split, error) {
	s, numbers, weights := split{delimiter: delimiter}, map[int]int{}, map[int]int{}
	err := eachRecord(bytes.NewReader(sample), delimiter, func(r record) error {
		if r.line == 1 && hintPattern.Match(sample) {
			return nil
		}
		s.records = append(s.records, record{r.line, slices.Clone(r.cells)})
		width, found := len(r.cells), r.count(isNumber)
		numbers[width] += found
		if weights[width] += 1 + 2*min(found, 1); weights[width] > weights[s.width] || weights[width] == weights[s.width] && found == 0 {
			s.width = width
		}
		return nil
	})
	s.numbers = numbers[s.width]
	return s, err
}

// chooseSplit takes the first delimiter that frees at least half as many numbers as the best.
func chooseSplit(sample []byte, delimiter string) (split, error) {
	if hint := hintPattern.FindSubmatch(sample); hint != nil && delimiter == "" {
		delimiter = string(hint[1])
	}
	if delimiter != "" {
		return splitSample(sample, delimiter)
	}
	var candidates []split
	most := 0
	for _, delimiter := range delimiters {
		if delimiter != blanks && !bytes.Contains(sample, []byte(delimiter)) {
			continue
		}
		s, err := splitSample(sample, delimiter)
		if err != nil {
			return s, err
		}
		if s.width > 1 || delimiter == blanks {
			candidates, most = append(candidates, s), max(most, s.numbers)
		}
	}
	return candidates[slices.IndexFunc(candidates, func(s split) bool { return 2*s.numbers >= most })], nil
}
