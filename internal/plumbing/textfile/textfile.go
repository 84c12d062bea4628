// Package textfile opens what users give as input: a path or standard input, plain or
// compressed, and text in any encoding with any line ends.
package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
)

// Stdin is the path of standard input.
const Stdin = "-"

const bufferBytes = 1 << 18

// ErrEncoding is the cause given for text that is not valid UTF-8.
var ErrEncoding = errors.New("this is not UTF-8 text; if it is text, name its encoding with Options.Encoding, such as gbk, shift_jis, windows-1252 or utf-16le")

// Name is what messages call the path.
func Name(path string) string {
	if path == Stdin {
		return "standard input"
	}
	return path
}

// With opens the path for read, and puts its name before any error.
func With(path string, read func(*os.File) error) error {
	file := os.Stdin
	if path != Stdin {
		var err error
		if file, err = os.Open(path); err != nil {
			return err
		}
		defer func() { _ = file.Close() }() // it was only read
		if info, err := file.Stat(); err == nil && info.IsDir() {
			return fmt.Errorf("%s is a folder; name a file, or make a matrix of its text with package corpus", path)
		}
	}
	if err := read(file); err != nil {
		return fmt.Errorf("%s: %w", Name(path), Explain(err))
	}
	return nil
}

// Explain puts an unexpected end of input in plain words.
func Explain(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fault.Mark(err, errors.New(strings.Replace(err.Error(), io.ErrUnexpectedEOF.Error(), "the file is truncated; copy or save it again", 1)))
	}
	return err
}

// CheckEncoding refuses a name that Decode would refuse.
func CheckEncoding(name string) error {
	_, err := Decode(nil, name)
	return err
}

// Decode returns the text as UTF-8 with \n line ends. A byte order mark overrules the encoding,
// and no encoding means UTF-8, whose bytes are passed on unchecked.
func Decode(r io.Reader, encoding string) (io.Reader, error) {
	var fallback transform.Transformer = transform.Nop
	if encoding != "" {
		known, err := htmlindex.Get(encoding)
		if err != nil {
			return nil, fmt.Errorf("unknown encoding %q; use a name such as utf-8, gbk, shift_jis, windows-1252 or utf-16le", encoding)
		}
		if known != unicode.UTF8 {
			fallback = known.NewDecoder()
		}
	}
	return &lineEnds{r: transform.NewReader(r, unicode.BOMOverride(fallback))}, nil
}

// lineEnds turns \r\n and a bare \r into \n.
type lineEnds struct {
	r       io.Reader
	afterCR bool
}

// Read fills p if it can, so that a scanner's search of a long line is not repeated for each small piece.
func (l *lineEnds) Read(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = l.r.Read(p[n:])
		n += more
	}
	if !l.afterCR && bytes.IndexByte(p[:n], '\r') < 0 {
		return n, err
	}
	kept := 0
	for _, c := range p[:n] {
		skip := c == '\n' && l.afterCR
		if l.afterCR = c == '\r'; l.afterCR {
			c = '\n'
		}
		if !skip {
			p[kept] = c
			kept++
		}
	}
	return kept, err
}

// Valid reports whether b is text: UTF-8 without the NUL bytes of UTF-16 or binary data.
func Valid(b []byte) bool { return utf8.Valid(b) && bytes.IndexByte(b, 0) < 0 }

// Chunk is whole lines of a text.
type Chunk struct {
	Text      []byte
	FirstLine int
}

// EachChunk visits the text in chunks of about a megabyte, or of one longer line. A chunk holds
// only until visit returns.
func EachChunk(r io.Reader, visit func(Chunk) error) error {
	chunks := bufio.NewScanner(r)
	chunks.Buffer(make([]byte, 1<<20), math.MaxInt)
	chunks.Split(func(text []byte, atEOF bool) (int, []byte, error) {
		if !atEOF {
			text = text[:bytes.LastIndexByte(text, '\n')+1]
		}
		if len(text) == 0 {
			return 0, nil, nil
		}
		return len(text), text, nil
	})
	for line := 1; chunks.Scan() && chunks.Err() == nil; line += bytes.Count(chunks.Bytes(), []byte("\n")) {
		if err := visit(Chunk{chunks.Bytes(), line}); err != nil {
			return err
		}
	}
	return chunks.Err()
}

// Cut returns the first lines of the chunk, up to the one that holds byte number n, and the rest.
func (c Chunk) Cut(n int) (head, rest Chunk) {
	end := len(c.Text)
	if i := bytes.IndexByte(c.Text[min(n, end):], '\n'); i >= 0 {
		end = n + i + 1
	}
	return Chunk{c.Text[:end], c.FirstLine}, Chunk{c.Text[end:], c.FirstLine + bytes.Count(c.Text[:end], []byte("\n"))}
}

// EachLine visits the lines that are not blank, trimmed, and puts the line's number before any error.
func (c Chunk) EachLine(visit func(line []byte) error) error {
	number := c.FirstLine
	for line := range bytes.Lines(c.Text) {
		for len(line) > 0 && line[len(line)-1] <= ' ' {
			line = line[:len(line)-1]
		}
		for len(line) > 0 && line[0] <= ' ' {
			line = line[1:]
		}
		if len(line) > 0 {
			if err := visit(line); err != nil {
				return fmt.Errorf("line %d: %w", number, err)
			}
		}
		number++
	}
	return nil
}

// EachLine is Chunk.EachLine for a whole text, whose lines may have any length.
func EachLine(r io.Reader, visit func(line []byte) error) error {
	return EachChunk(r, func(c Chunk) error { return c.EachLine(visit) })
}

// Field cuts the first run of non-blank bytes from line.
func Field(line []byte) (field, rest []byte) {
	from := 0
	for from < len(line) && line[from] <= ' ' {
		from++
	}
	to := from
	for to < len(line) && line[to] > ' ' {
		to++
	}
	return line[from:to], line[to:]
}
