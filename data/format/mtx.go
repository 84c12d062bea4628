package format

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lowrank-go/lowrank/internal/textfile"
)

var bannerPattern = regexp.MustCompile(`(?im)^[ \t]*%%? ?MatrixMarket\b`)

// Labels travel in comments, one a line, as JSON strings.
const (
	rowLabelComment    = "%lowrank-row "
	columnLabelComment = "%lowrank-column "
)

// mtxReader reads a Matrix Market file line by line: banner, size, entries.
type mtxReader struct {
	*parser
	next           func(line []byte) error
	array, pattern bool
	mirror         float64 // what an entry is multiplied by across the diagonal; 0 for a general matrix
	expected, seen int
	i, j           int // the next cell of an array
}

func (p *parser) matrixMarket(text io.Reader) error {
	m := &mtxReader{parser: p, expected: -1}
	m.next = m.banner
	if err := textfile.EachLine(text, func(line []byte) error { return m.next(line) }); err != nil {
		return err
	}
	if m.expected < 0 {
		return errors.New("a Matrix Market file needs a %%MatrixMarket line and then a line with its size")
	}
	if m.seen != m.expected {
		return fmt.Errorf("expected %d entries, found %d; the file is truncated or its size line is wrong", m.expected, m.seen)
	}
	return nil
}

func (m *mtxReader) banner(line []byte) error {
	found := bannerPattern.FindIndex(line)
	if found == nil {
		return nil // a title
	}
	words := strings.Fields(strings.ToLower(string(line[found[1]:])))
	if len(words) < 4 {
		return errors.New("the banner must read like: %%MatrixMarket matrix coordinate real general")
	}
	mirror, known := map[string]float64{"general": 0, "symmetric": 1, "hermitian": 1, "skew-symmetric": -1}[words[3]]
	m.array, m.pattern, m.mirror, m.next = words[1] == "array", words[2] == "pattern", mirror, m.size
	switch {
	case words[2] == "complex":
		return errors.New("complex matrices are not supported; save the real part or the magnitudes")
	case words[0] != "matrix" || !known || !m.array && words[1] != "coordinate" || m.array && m.pattern ||
		!slices.Contains([]string{"real", "double", "integer", "unsigned-integer", "pattern"}, words[2]):
		return fmt.Errorf("unsupported banner %q; it must name a matrix, coordinate or array, "+
			"real, integer or pattern, and general, symmetric or skew-symmetric", strings.Join(words, " "))
	}
	return nil
}

func (m *mtxReader) size(line []byte) error {
	if line[0] == '%' {
		return m.comment(line)
	}
	fields, want := bytes.Fields(line), 3
	if m.array {
		want = 2
	}
	var size [3]int
	for k := range want {
		if len(fields) == want {
			size[k] = wholeNumber(fields[k])
		}
		if len(fields) != want || size[k] < 0 {
			return fmt.Errorf("the size line must hold %d whole numbers, not %s", want, quote(string(line)))
		}
	}
	rows, columns, entries := size[0], size[1], float64(size[2])
	if m.mirror != 0 && rows != columns {
		return fmt.Errorf("a symmetric matrix must be square, not %d x %d", rows, columns)
	}
	if m.array {
		entries = float64(rows) * float64(columns)
	}
	if err := m.claim(rows, columns, entries); err != nil {
		return err
	}
	m.expected, m.next = size[2], m.coordinate
	if m.array {
		m.expected, m.next = rows*columns, m.arrayValues
		if m.mirror != 0 {
			m.expected, m.i = rows*(rows+int(m.mirror))/2, m.firstRow(0)
		}
	}
	return nil
}

func (m *mtxReader) comment(line []byte) error {
	for prefix, labels := range map[string]*[]string{rowLabelComment: &m.rowLabels, columnLabelComment: &m.columnLabels} {
		if text, found := bytes.CutPrefix(line, []byte(prefix)); found {
			var label string
			if err := json.Unmarshal(text, &label); err != nil {
				return fmt.Errorf("the label is not a JSON string: %w", err)
			}
			*labels = append(*labels, label)
		}
	}
	return nil
}

func (m *mtxReader) coordinate(line []byte) error {
	if line[0] == '%' {
		return nil
	}
	rowField, rest := textfile.Field(line)
	columnField, rest := textfile.Field(rest)
	i, j, value := wholeNumber(rowField), wholeNumber(columnField), 1.0
	if i < 1 || i > m.rows || j < 1 || j > m.columns {
		return fmt.Errorf("%s must start with a row from 1 to %d and a column from 1 to %d", quote(string(line)), m.rows, m.columns)
	}
	if !m.pattern {
		var field []byte
		var err error
		field, rest = textfile.Field(rest)
		if value, err = plainNumber(field); err != nil {
			return cellError(i-1, j-1, err)
		}
	}
	if extra, _ := textfile.Field(rest); len(extra) > 0 && extra[0] != '%' {
		return fmt.Errorf("%s has more values than the banner allows", quote(string(line)))
	}
	m.store(i-1, j-1, value)
	return nil
}

// arrayValues reads down the columns; a symmetric array holds only its lower triangle.
func (m *mtxReader) arrayValues(line []byte) error {
	for field, rest := textfile.Field(line); len(field) > 0 && field[0] != '%'; field, rest = textfile.Field(rest) {
		value, err := plainNumber(field)
		if err != nil {
			return cellError(m.i, m.j, err)
		}
		m.store(m.i, m.j, value)
		if m.i++; m.i >= m.rows {
			m.j++
			m.i = m.firstRow(m.j)
		}
	}
	return nil
}

func (m *mtxReader) firstRow(column int) int {
	switch m.mirror {
	case 1:
		return column
	case -1:
		return column + 1
	}
	return 0
}

func (m *mtxReader) store(i, j int, value float64) {
	if m.seen++; m.seen > m.expected {
		return // counted for the message
	}
	m.add(i, j, value)
	if m.mirror != 0 && i != j {
		m.add(j, i, m.mirror*value)
	}
}

// wholeNumber returns -1 for anything but decimal digits that fit an int.
func wholeNumber(field []byte) int {
	if len(field) == 0 || len(field) > 18 {
		return -1
	}
	n := 0
	for _, c := range field {
		if c-'0' > 9 {
			return -1
		}
		n = 10*n + int(c-'0')
	}
	return n
}

// plainNumber reads a finite number as programs write it.
func plainNumber(field []byte) (float64, error) {
	if n := wholeNumber(field); n >= 0 {
		return float64(n), nil
	}
	value, err := strconv.ParseFloat(string(field), 64)
	if err != nil { // Fortran writes 1.5D+03
		value, err = strconv.ParseFloat(strings.NewReplacer("D", "e", "d", "e").Replace(string(field)), 64)
	}
	if err != nil || value-value != 0 {
		return 0, notANumber(string(field))
	}
	return value, nil
}
