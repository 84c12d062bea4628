package textfile

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math"
	"strings"
)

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
		for len(line) > 0 && (line[0] == ' ' || line[0] == '\t') { // another control character may be a word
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

// ReadList returns the lines that are not empty and do not start with "# ".
func ReadList(path, encoding string) (lines []string, err error) {
	err = WithText(path, encoding, func(text io.Reader) error {
		return EachLine(text, func(line []byte) error {
			if !Valid(line) {
				return ErrEncoding
			}
			if entry := strings.TrimSpace(string(line)); entry != "" && !strings.HasPrefix(entry, "# ") {
				lines = append(lines, entry)
			}
			return nil
		})
	})
	return lines, err
}
