package model

import (
	"io"
	"os"

	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
	"github.com/lowrank-go/lowrank/internal/vectorfile"
)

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
	err = vectorfile.Read(r.Reader, func(word string, vector []float32) error {
		v.Words, v.Values, v.Dimensions = append(v.Words, word), append(v.Values, vector...), len(vector)
		return nil
	})
	if err := r.Finish(err); err != nil {
		return nil, err
	}
	return v, nil
}
