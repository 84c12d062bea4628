package model

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/raw"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

const maxDimensions = 1 << 16

var vectorHeader = regexp.MustCompile(`^[ \t]*(\d+)[ \t]+(\d+)[ \t]*\r?(\n|$)`)

// LoadVectors reads word2vec text, word2vec binary or GloVe text, plain or compressed, telling
// them apart by their contents. The path "-" is standard input.
func LoadVectors(path string) (v *Vectors, err error) {
	err = textfile.With(path, func(file *os.File) error {
		v, err = ReadVectors(file)
		return err
	})
	return v, err
}

// ReadVectors is LoadVectors for a stream.
func ReadVectors(file io.Reader) (*Vectors, error) {
	r, err := textfile.Decompress(file)
	if err != nil {
		return nil, err
	}
	v := &Vectors{}
	if err := r.Finish(v.read(r.Reader)); err != nil {
		return nil, err
	}
	return v, nil
}

func (v *Vectors) read(r *bufio.Reader) (err error) {
	head, _ := r.Peek(r.Size()) // a shorter file is judged by what it has
	if err := textfile.RefuseForeign(head); err != nil {
		return err
	}
	var expected int
	if header := vectorHeader.FindSubmatch(head); header != nil && isBinary(head[len(header[0]):]) {
		if expected, err = v.takeHeader(header); err == nil {
			_, _ = r.Discard(len(header[0])) // it is in the buffer
			err = v.readBinary(r)
		}
	} else {
		expected, err = v.readText(r)
	}
	switch {
	case err != nil:
		return err
	case expected >= 0 && expected == len(v.Words)-1 && v.Words[expected] == "<unk>": // Stanford's GloVe adds it, and does not count it
	case expected >= 0 && expected != len(v.Words):
		return fmt.Errorf("expected %d vectors, found %d; the file is truncated or its first line is wrong", expected, len(v.Words))
	case len(v.Words) == 0:
		return errors.New("the file has no vectors")
	}
	return nil
}

// isBinary looks past the first word: text has only the characters of numbers and words there,
// and its first line ends in a number.
func isBinary(records []byte) bool {
	if nul := bytes.IndexByte(records, 0); nul > 0 && (records[nul-1] != '\n' || !bytes.HasPrefix(records[nul+1:], []byte(" "))) { // not a word by itself
		return true
	}
	line, _, _ := bytes.Cut(bytes.TrimLeft(records, " \t\r\n"), []byte("\n"))
	line, _, _ = bytes.Cut(line, []byte("\r"))
	_, values, _ := bytes.Cut(line, []byte(" "))
	return !utf8.Valid(values) || len(line) > 0 && trailingNumbers(bytes.TrimRight(line, " \t")) == 0
}

func (v *Vectors) takeHeader(header [][]byte) (words int, err error) {
	words, err = strconv.Atoi(string(header[1]))
	v.Dimensions, _ = strconv.Atoi(string(header[2]))
	if err != nil || v.Dimensions < 1 || v.Dimensions > maxDimensions {
		return 0, fmt.Errorf("the header claims %s vectors of %s dimensions; the limit is %d dimensions", header[1], header[2], maxDimensions)
	}
	return words, nil
}

func (v *Vectors) readBinary(r *bufio.Reader) error {
	vector := make([]float32, v.Dimensions)
	for {
		word, err := r.ReadString(' ')
		word = strings.TrimLeft(word, "\r\n") // some writers end each record with a newline
		if errors.Is(err, io.EOF) && word == "" {
			return nil
		}
		if err == nil {
			_, err = io.ReadFull(r, raw.Bytes(vector))
		}
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err == nil && !kernel.Finite(vector) {
			err = errors.New("a value is NaN or infinite")
		}
		if err != nil {
			return fmt.Errorf("binary vector %d: %w", len(v.Words)+1, err)
		}
		v.Words, v.Values = append(v.Words, unspelled(word[:len(word)-1])), append(v.Values, vector...)
	}
}

// lastField cuts at ASCII blanks only: any other space belongs to a word.
func lastField(line []byte) (rest, field []byte) {
	at := bytes.LastIndexAny(line, " \t") + 1
	return bytes.TrimRight(line[:at], " \t"), line[at:]
}

// trailingNumbers counts the numbers that end a line, leaving at least one field for the word.
func trailingNumbers(line []byte) (n int) {
	for rest, field := lastField(line); len(rest) > 0; rest, field = lastField(rest) {
		if _, err := strconv.ParseFloat(string(field), 64); err != nil {
			break
		}
		n++
	}
	return n
}

// readText takes a line's last fields as the vector, so a word may hold blanks. Without a header
// the first line gives the dimensions, and expected is -1.
func (v *Vectors) readText(r io.Reader) (expected int, err error) {
	text, err := textfile.Decode(r, "")
	if err != nil {
		return 0, err
	}
	expected = -1
	err = textfile.EachLine(textfile.LimitLines(text), func(line []byte) (err error) {
		if v.Dimensions == 0 {
			if header := vectorHeader.FindSubmatch(line); header != nil {
				expected, err = v.takeHeader(header)
				return err
			}
			v.Dimensions = trailingNumbers(line)
			if v.Dimensions == 0 {
				return errors.New("this is not a word followed by numbers, as in a word2vec or GloVe file")
			}
		}
		v.Values = append(v.Values, make([]float32, v.Dimensions)...)
		vector := v.At(len(v.Words))
		for j := range vector {
			var field []byte
			line, field = lastField(line)
			value, err := strconv.ParseFloat(string(field), 32)
			if err != nil || len(line) == 0 || math.IsNaN(value) || math.IsInf(value, 0) {
				return fmt.Errorf("expected a word and %d finite numbers", v.Dimensions)
			}
			vector[len(vector)-1-j] = float32(value)
		}
		if _, last := lastField(line); len(last) < len(line) && bytes.Contains(last, []byte(".")) && trailingNumbers(line) > 0 {
			return fmt.Errorf("expected a word and %d numbers, found more", v.Dimensions)
		}
		v.Words = append(v.Words, unspelled(string(line)))
		return nil
	})
	return expected, err
}
