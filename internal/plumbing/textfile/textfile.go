// Package textfile opens what users give as input: a path or standard input, plain or
// compressed, and text in any encoding with any line ends.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
)

// Stdin is the path of standard input.
const Stdin = "-"

const bufferBytes = 1 << 18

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
			return wording.Errorf("%s is a folder; name a file, or make a matrix of its text with package corpus", path)
		}
	}
	if err := read(file); err != nil {
		return fmt.Errorf("%s: %w", Name(path), Explain(err))
	}
	return nil
}

// WithText is With for the file's text, decompressed and decoded, in lines of at most MaxLine.
func WithText(path, encoding string, read func(io.Reader) error) error {
	return With(path, func(file *os.File) error {
		plain, err := Decompress(file)
		if err != nil {
			return err
		}
		text, err := Decode(plain.Reader, encoding)
		if err != nil {
			return err
		}
		return plain.Finish(read(LimitLines(text)))
	})
}

// Explain puts an unexpected end of input in plain words.
func Explain(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		text := strings.Replace(err.Error(), io.ErrUnexpectedEOF.Error(), "the file is truncated; copy or save it again", 1)
		return fault.Mark(err, errors.New(text))
	}
	return err
}
