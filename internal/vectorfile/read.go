// Package vectorfile reads files of word vectors, for models and for matrices.
package vectorfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/raw"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

// MaxDimensions is the longest vector that a file may have.
const MaxDimensions = 1 << 16

var vectorHeader = regexp.MustCompile(`^[ \t]*(\d+)[ \t]+(\d+)[ \t]*\r?(\n|$)`)

// reader hands on each vector as it comes.
type reader[T kernel.Float] struct {
	visit             func(word string, vector []T) error
	dimensions, count int
	lastWord          string
}

func (v *reader[T]) add(word string, vector []T) error {
	v.count, v.lastWord = v.count+1, unspelled(word)
	return v.visit(v.lastWord, vector)
}

// Read visits the words of word2vec text, word2vec binary or GloVe text. A vector holds until visit returns.
func Read[T kernel.Float](r *bufio.Reader, visit func(word string, vector []T) error) (err error) {
	v := &reader[T]{visit: visit}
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
	case expected >= 0 && expected == v.count-1 && v.lastWord == "<unk>": // Stanford's GloVe adds it, and does not count it
	case expected >= 0 && expected != v.count:
		return fmt.Errorf("expected %d vectors, found %d; the file is truncated or its first line is wrong", expected, v.count)
	case v.count == 0:
		return errors.New("the file has no vectors")
	}
	return nil
}

// isBinary looks past the first word: text has only the characters of numbers and words there,
// and its first line ends in a number.
func isBinary(records []byte) bool {
	// not a word by itself
	if nul := bytes.IndexByte(records, 0); nul > 0 && (records[nul-1] != '\n' || !bytes.HasPrefix(records[nul+1:], []byte(" "))) {
		return true
	}
	line, _, _ := bytes.Cut(bytes.TrimLeft(records, " \t\r\n"), []byte("\n"))
	line, _, _ = bytes.Cut(line, []byte("\r"))
	_, values, _ := bytes.Cut(line, []byte(" "))
	return !utf8.Valid(values) || len(line) > 0 && trailingNumbers(bytes.TrimRight(line, " \t")) == 0
}

func (v *reader[T]) takeHeader(header [][]byte) (words int, err error) {
	words, err = strconv.Atoi(string(header[1]))
	v.dimensions, _ = strconv.Atoi(string(header[2]))
	if err != nil || v.dimensions < 1 || v.dimensions > MaxDimensions {
		return 0, fmt.Errorf("the header claims %s vectors of %s dimensions; the limit is %d dimensions", header[1], header[2], MaxDimensions)
	}
	return words, nil
}

func (v *reader[T]) readBinary(r *bufio.Reader) error {
	vector, converted := make([]float32, v.dimensions), make([]T, v.dimensions)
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
			return fmt.Errorf("binary vector %d: %w", v.count+1, err)
		}
		for j, value := range vector {
			converted[j] = T(value)
		}
		if err := v.add(word[:len(word)-1], converted); err != nil {
			return err
		}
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
func (v *reader[T]) readText(r io.Reader) (expected int, err error) {
	text, err := textfile.Decode(r, "")
	if err != nil {
		return 0, err
	}
	expected = -1
	var vector []T
	err = textfile.EachLine(textfile.LimitLines(text), func(line []byte) (err error) {
		if v.dimensions == 0 {
			if header := vectorHeader.FindSubmatch(line); header != nil {
				expected, err = v.takeHeader(header)
				return err
			}
			v.dimensions = trailingNumbers(line)
			if v.dimensions == 0 {
				return errors.New("this is not a word followed by numbers, as in a word2vec or GloVe file")
			}
		}
		vector = slices.Grow(vector[:0], v.dimensions)[:v.dimensions]
		for j := range vector {
			var field []byte
			line, field = lastField(line)
			value, err := strconv.ParseFloat(string(field), 8*kernel.SizeOf[T]())
			if err != nil || len(line) == 0 || math.IsNaN(value) || math.IsInf(value, 0) {
				return fmt.Errorf("expected a word and %d finite numbers", v.dimensions)
			}
			vector[len(vector)-1-j] = T(value)
		}
		if _, last := lastField(line); len(last) < len(line) && bytes.Contains(last, []byte(".")) && trailingNumbers(line) > 0 {
			return fmt.Errorf("expected a word and %d numbers, found more", v.dimensions)
		}
		return v.add(string(line), vector)
	})
	return expected, err
}
