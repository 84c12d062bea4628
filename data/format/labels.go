package format

import (
	"os"

	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

// ReadLabels reads a file with one label a line, spelled as the labels of a matrix are. Empty lines are passed over.
func ReadLabels(path, encoding string) (labels []string, err error) {
	err = textfile.With(path, func(file *os.File) error {
		plain, err := textfile.Decompress(file)
		if err != nil {
			return err
		}
		text, err := textfile.Decode(plain.Reader, encoding)
		if err != nil {
			return err
		}
		return plain.Finish(eachRecord(textfile.LimitLines(text), "\t", func(r record) error {
			labels = append(labels, tidyID(r.cells[0]))
			return nil
		}))
	})
	return labels, err
}
