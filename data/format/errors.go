package format

import (
	"errors"
	"io"
	"io/fs"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

// The kinds of error about a file's contents, for errors.Is. The last two are also ErrContents.
var (
	ErrContents  = errors.New("the contents cannot be read as a matrix")
	ErrAmbiguous = errors.New("the file can be read in more than one way") // the message names the option that decides
	ErrEncoding  = textfile.ErrEncoding
)

// source remembers whether the reader itself has failed.
type source struct {
	io.Reader
	failed bool
}

func (s *source) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	s.failed = s.failed || err != nil && !errors.Is(err, io.EOF)
	return n, err
}

// blame marks an error as ErrContents, unless the reader, the disk or the memory is at fault.
func (s *source) blame(err error) error {
	_, short := errors.AsType[*data.MemoryError](err)
	if _, disk := errors.AsType[*fs.PathError](err); short || disk || s.failed {
		return err
	}
	return fault.Mark(ErrContents, err)
}
