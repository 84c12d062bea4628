package format

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"

	"github.com/lowrank-go/lowrank/data/internal/sheet"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

const (
	sampleBytes = 1 << 20
	sampleLines = 2000
)

var (
	delimiters  = []string{"\t", "::", ";", "|", ",", sheet.Blanks} // the rarer in other roles come first
	hintPattern = regexp.MustCompile(`^"?sep=(.)"?\n`)              // Excel's first line
)

// passedOver is a text with the lines of Options.Skip and Options.Comment made empty, so that the others keep their numbers.
type passedOver struct {
	*parser
	lines *bufio.Scanner
	line  int
	rest  []byte
}

func (p *parser) passOver(text io.Reader) io.Reader {
	if p.Skip == 0 && p.Comment == "" {
		return text
	}
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, math.MaxInt)
	return &passedOver{parser: p, lines: lines}
}

func (t *passedOver) Read(b []byte) (int, error) {
	if len(t.rest) == 0 {
		if !t.lines.Scan() {
			return 0, cmp.Or(t.lines.Err(), io.EOF)
		}
		line := t.lines.Bytes()
		t.line++
		if t.line <= t.Skip || t.Comment != "" && bytes.HasPrefix(bytes.TrimLeft(line, " \t\""), []byte(t.Comment)) {
			t.skip("passed over %s, as told", t.line)
			if t.frame != nil {
				t.frame.skipped[t.line] = string(line)
			}
			line = nil
		}
		t.rest = append(append(t.rest[:0], line...), '\n')
	}
	n := copy(b, t.rest)
	t.rest = t.rest[n:]
	return n, nil
}

// takeSample returns the first whole lines of the text, and the text again from its start.
func takeSample(text io.Reader) (sample []byte, whole io.Reader, err error) {
	const leastLines = 12
	r := bufio.NewReader(text)
	for n, number := 0, 1; err == nil && n < sampleLines && (n < leastLines || len(sample) < sampleBytes); number++ {
		var line []byte
		line, err = r.ReadBytes('\n')
		sample = append(sample, line...)
		if bytes.IndexByte(line, 0) >= 0 {
			return nil, nil, fmt.Errorf("line %d: this is no matrix format that lowrank knows, and %w", number, textfile.ErrEncoding)
		}
		if len(line) > 1 || len(sample) > sampleBytes {
			n++
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, nil, err
	}
	if err != nil && len(bytes.TrimSpace(sample)) == 0 {
		return nil, nil, errors.New("the file is empty: the matrix has no rows")
	}
	return sample, io.MultiReader(bytes.NewReader(sample), r), nil
}

// cutSample is a sample cut into records by one delimiter.
type cutSample struct {
	delimiter string
	records   []record
	width     int // the number of cells that the rows of values have
	numbers   int // in the records of that width
}

func (p *parser) splitter(delimiter string) *sheet.Splitter {
	return &sheet.Splitter{Delimiter: delimiter, Quoting: sheet.Quoting(p.Quotes), Blank: p.missing.texts}
}

func (p *parser) cutBy(sample []byte, delimiter string) (cutSample, error) {
	s, numbers, weights := cutSample{delimiter: delimiter}, map[int]int{}, map[int]int{}
	err := p.splitter(delimiter).Each(bytes.NewReader(sample), func(r record) error {
		if r.Line == 1 && hintPattern.Match(sample) {
			return nil
		}
		s.records = append(s.records, r.Clone())
		width, found := len(r.Cells), r.Count(isNumber)
		numbers[width] += found
		weights[width] += 1 + 2*min(found, 1)
		if weights[width] > weights[s.width] || weights[width] == weights[s.width] && found == 0 {
			s.width = width
		}
		return nil
	})
	s.numbers = numbers[s.width]
	return s, err
}

// cut takes the first delimiter that frees at least half as many numbers as the best.
func (p *parser) cut(sample []byte) (cutSample, error) {
	if p.Delimiter != "" {
		return p.cutBy(sample, p.Delimiter)
	}
	if hint := hintPattern.FindSubmatch(sample); hint != nil {
		return p.cutBy(sample, string(hint[1]))
	}
	var candidates []cutSample
	most := 0
	for _, delimiter := range delimiters {
		if delimiter != sheet.Blanks && !bytes.Contains(sample, []byte(delimiter)) {
			continue
		}
		s, err := p.cutBy(sample, delimiter)
		if err != nil {
			return s, err
		}
		if s.width > 1 || delimiter == sheet.Blanks {
			candidates, most = append(candidates, s), max(most, s.numbers)
		}
	}
	return candidates[slices.IndexFunc(candidates, func(s cutSample) bool { return 2*s.numbers >= most })], nil
}
