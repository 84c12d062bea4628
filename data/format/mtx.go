package format

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

var bannerPattern = regexp.MustCompile(`(?im)^[ \t]*%%? ?MatrixMarket\b`)

// Labels travel in comments, one a line, as JSON strings.
const (
	rowLabelComment    = "%lowrank-row "
	columnLabelComment = "%lowrank-column "
)

// mtxReader reads a Matrix Market file: banner, size, entries.
type mtxReader struct {
	*parser
	next           func(line []byte) error
	array          bool
	mirror         float64 // what an entry is multiplied by across the diagonal; 0 for a general matrix
	expected, seen int
	i, j           int      // the next cell of an array
	parsed         [][]cell // room for the pieces of a chunk
}

type cell struct {
	i, j  int
	value float64
}

func (p *parser) matrixMarket(text io.Reader) error {
	m := &mtxReader{parser: p, expected: -1}
	m.next = m.banner
	if err := textfile.EachChunk(text, m.chunk); err != nil {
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

func (m *mtxReader) chunk(c textfile.Chunk) error {
	for len(c.Text) > 0 && (m.expected < 0 || m.array) {
		var line textfile.Chunk
		line, c = c.Cut(0)
		if err := line.EachLine(m.next); err != nil {
			return err
		}
	}
	return m.coordinates(c)
}

// coordinates parses pieces of the chunk on all cores, and then stores their entries in order.
func (m *mtxReader) coordinates(c textfile.Chunk) error {
	const pieceBytes = 1 << 16
	var pieces []textfile.Chunk
	for len(c.Text) > 0 {
		var piece textfile.Chunk
		piece, c = c.Cut(pieceBytes)
		pieces = append(pieces, piece)
		if len(m.parsed) < len(pieces) {
			m.parsed = append(m.parsed, nil)
		}
	}
	failures := make([]error, len(pieces))
	parallel.For(len(pieces), func(k int) {
		cells := m.parsed[k][:0]
		failures[k] = pieces[k].EachLine(func(line []byte) error {
			if line[0] == '%' {
				return nil
			}
			entry, err := m.coordinate(line)
			cells = append(cells, entry)
			return err
		})
		m.parsed[k] = cells
	})
	if err := cmp.Or(failures...); err != nil {
		return err
	}
	for _, cells := range m.parsed[:len(pieces)] {
		for _, entry := range cells {
			m.store(entry.i, entry.j, entry.value)
		}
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
	m.pairs = words[2] == "pattern"
	mirror, known := map[string]float64{"general": 0, "symmetric": 1, "hermitian": 1, "skew-symmetric": -1}[words[3]]
	m.array, m.mirror, m.next = words[1] == "array", mirror, m.size
	switch {
	case words[2] == "complex":
		return errors.New("complex matrices are not supported; save the real part or the magnitudes")
	case words[0] != "matrix" || !known || !m.array && words[1] != "coordinate" || m.array && m.pairs ||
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
	m.expected = size[2]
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
			return m.keep(label)
		}
	}
	return nil
}

func (m *mtxReader) coordinate(line []byte) (cell, error) {
	rowField, rest := textfile.Field(line)
	columnField, rest := textfile.Field(rest)
	i, j, value := wholeNumber(rowField), wholeNumber(columnField), 1.0
	if i < 1 || i > m.rows || j < 1 || j > m.columns {
		return cell{}, fmt.Errorf("%s must start with a row from 1 to %d and a column from 1 to %d", quote(string(line)), m.rows, m.columns)
	}
	if !m.pairs {
		var field []byte
		var err error
		field, rest = textfile.Field(rest)
		if value, err = plainNumber(field); err != nil {
			return cell{}, cellError(i-1, j-1, err)
		}
	}
	if extra, _ := textfile.Field(rest); len(extra) > 0 && extra[0] != '%' {
		return cell{}, fmt.Errorf("%s has more values than the banner allows", quote(string(line)))
	}
	return cell{i - 1, j - 1, value}, nil
}

// arrayValues reads down the columns; a symmetric array holds only its lower triangle.
func (m *mtxReader) arrayValues(line []byte) error {
	for field, rest := textfile.Field(line); len(field) > 0 && field[0] != '%'; field, rest = textfile.Field(rest) {
		value, err := plainNumber(field)
		if err != nil {
			return cellError(m.i, m.j, err)
		}
		m.store(m.i, m.j, value)
		m.i++
		if m.i >= m.rows {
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
	m.seen++
	if m.seen > m.expected {
		return // counted for the message
	}
	m.add(i, j, value)
	if m.mirror != 0 && i != j {
		m.add(j, i, m.mirror*value)
	}
}
