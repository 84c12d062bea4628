package model

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/output"
	"github.com/lowrank-go/lowrank/internal/plumbing/raw"
	"github.com/lowrank-go/lowrank/internal/vectorfile"
)

// IsVectorPath reports whether Vectors.Save knows the path's extension.
func IsVectorPath(path string) bool {
	return slices.Contains([]string{".bin", ".vec", ".txt", ".glove"}, strings.ToLower(filepath.Ext(path)))
}

// Save writes the vectors, whole or not at all: as word2vec binary for .bin, word2vec text for .vec
// and .txt, and GloVe text, which has no header, for .glove. These formats cannot hold a blank in
// a word, so each becomes an underscore. Where that would make two words alike, blanks are written
// as Unicode's pictures of them, such as ␠, and other control characters always are. Reading undoes that.
func (v *Vectors) Save(path string) error {
	extension := strings.ToLower(filepath.Ext(path))
	if err := v.checkWriting(extension); err != nil {
		return fmt.Errorf("cannot save %s: %w", path, err)
	}
	return output.Write(path, func(w io.Writer) error { return v.Write(w, extension) })
}

func (v *Vectors) checkWriting(extension string) error {
	switch {
	case !IsVectorPath(extension):
		return fault.Settingf("cannot tell a vector format from the name; end it in .bin, .vec, .txt or .glove")
	case v.Dimensions < 1 || len(v.Values) != len(v.Words)*v.Dimensions:
		return fault.Errorf(ErrCannotSave, "the words and values differ in number")
	case v.Dimensions > vectorfile.MaxDimensions:
		return fault.Errorf(ErrCannotSave, "the limit is %d dimensions", vectorfile.MaxDimensions)
	case !kernel.Finite(v.Values):
		return fault.Errorf(ErrCannotSave, "a value is NaN or beyond float32")
	}
	return nil
}

// Write is Save for a stream, in the format of an extension such as ".vec".
func (v *Vectors) Write(w io.Writer, extension string) error {
	if err := v.checkWriting(extension); err != nil {
		return err
	}
	extension = strings.ToLower(filepath.Ext(extension))
	var line []byte
	if extension != ".glove" {
		line = fmt.Appendf(line, "%d %d\n", len(v.Words), v.Dimensions)
	}
	for i, word := range vectorfile.Spelled(v.Words) {
		line = append(line, word...)
		if extension == ".bin" {
			line = append(append(line, ' '), raw.Bytes(v.At(i))...)
		} else {
			for _, value := range v.At(i) {
				line = strconv.AppendFloat(append(line, ' '), float64(value), 'g', -1, 32)
			}
		}
		if _, err := w.Write(append(line, '\n')); err != nil {
			return err
		}
		line = line[:0]
	}
	return nil
}
