package model

import (
	"cmp"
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
	case v.Dimensions > maxDimensions:
		return fault.Errorf(ErrCannotSave, "the limit is %d dimensions", maxDimensions)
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
	for i, word := range spelled(v.Words) {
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

const (
	pictures     = 0x2400 // Unicode's picture of the character c, up to the space, is pictures + c
	emptyPicture = "\u2422"
)

// spelled returns the words without blanks or control characters, and as distinct as they were.
func spelled(words []string) []string {
	blanks, uses := strings.NewReplacer(" ", "_", "\t", "_", "\n", "_", "\r", "_"), map[string]int{}
	out := make([]string, len(words))
	for i, word := range words {
		out[i] = cmp.Or(blanks.Replace(word), "_")
		uses[out[i]]++
	}
	for i, word := range words {
		if uses[out[i]] == 1 && strings.TrimSpace(word) != "" {
			word = out[i]
		}
		out[i] = cmp.Or(word, emptyPicture)
		if strings.ContainsFunc(word, func(c rune) bool { return c <= ' ' }) {
			out[i] = strings.Map(func(c rune) rune { return c + map[bool]rune{true: pictures}[c <= ' '] }, word)
		}
	}
	return out
}

// unspelled undoes the pictures in a word.
func unspelled(word string) string {
	isPicture := func(c rune) bool { return c >= pictures && c <= pictures+' ' }
	if word == emptyPicture {
		return ""
	}
	if !strings.ContainsFunc(word, isPicture) {
		return word
	}
	return strings.Map(func(c rune) rune { return c - map[bool]rune{true: pictures}[isPicture(c)] }, word)
}
