package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"

	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
	"github.com/lowrank-go/lowrank/internal/safetensors"
	"github.com/lowrank-go/lowrank/internal/vectorfile"
)

// kind is what a file holds.
type kind int

const (
	matrixFile kind = iota
	modelFile
	vectorFile
)

var (
	// A count and a dimension, then a word.
	word2vecStart = regexp.MustCompile(`^(\x{feff})?\d+[ \t]+\d+[ \t]*\r?\n\s*\S*[^\s\d.eE+-]`)
	// The same with words that are numbers: a count and a dimension, then a longer line.
	numberedStart = regexp.MustCompile(`^\d+ \d+\r?\n\S+( \S+){2}`)
	matrixStart   = regexp.MustCompile(`^(PK\x03\x04|.NUMPY|%%|PAR1\x15)`)
)

// kindOf judges a file by its first bytes and its name. One that shows neither is of the usual
// kind, and so is one that cannot be read, for that kind's reader to report.
func kindOf(path string, usual kind) kind {
	if _, found := builtIn[path]; found {
		return matrixFile
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // a pipe can be read only once
		return usual
	}
	var head []byte
	_ = textfile.With(path, func(file *os.File) error {
		r, err := textfile.Decompress(file)
		if err == nil {
			head, err = r.Peek(r.Size())
		}
		return err
	})
	switch extension := textfile.Extension(path); {
	case safetensors.Detect(head), extension == ".safetensors":
		return modelFile
	case matrixStart.Match(head), slices.Contains([]string{".csv", ".tsv"}, extension):
		return matrixFile
	case word2vecStart.Match(head), numberedStart.Match(head), vectorfile.Detect(head),
		slices.Contains([]string{".bin", ".vec", ".glove"}, extension):
		return vectorFile
	}
	return usual
}

// kindOf is matrixFile whenever a flag speaks of a matrix file's layout.
func (a *app) kindOf(path string, usual kind) kind {
	if slices.ContainsFunc(fileFlags, a.flags.Changed) {
		return matrixFile
	}
	return kindOf(path, usual)
}

// checkFound names a file that is missing. Which flags apply depends on its kind, so this comes before any is refused.
func checkFound(paths []string) error {
	for _, path := range paths {
		if _, found := builtIn[path]; found || path == textfile.Stdin {
			continue
		}
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("open %s: %w", path, errors.Unwrap(err))
		}
	}
	return nil
}

// holdsOtherTensors tells a safetensors file that another program wrote from a model or a checkpoint.
func holdsOtherTensors(path string) (other bool) {
	_ = textfile.With(path, func(file *os.File) error {
		other = safetensors.IsForeign(file)
		return nil
	})
	return other
}
