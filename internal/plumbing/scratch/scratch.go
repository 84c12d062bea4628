// Package scratch makes temporary files that leave nothing behind.
package scratch

import (
	"fmt"
	"os"
	"runtime"

	"github.com/edsrzf/mmap-go"
)

// File is a temporary file. Where the system allows, it has no name from the start, so that
// even a killed process leaves nothing.
type File struct {
	file  *os.File
	named bool
	view  mmap.MMap
}

// New creates a File in the system's temporary folder.
func New() (*File, error) {
	file, err := os.CreateTemp("", "lowrank-*")
	if err != nil {
		return nil, explain(err)
	}
	return &File{file: file, named: os.Remove(file.Name()) != nil}, nil
}

// Store writes b at the offset.
func (f *File) Store(b []byte, offset int64) error {
	_, err := f.file.WriteAt(b, offset)
	return explain(err)
}

// Load fills b from the offset.
func (f *File) Load(b []byte, offset int64) error {
	_, err := f.file.ReadAt(b, offset)
	return explain(err)
}

// View maps that part of the file, which saves copying it, and holds until the next View or Close.
func (f *File) View(offset int64, length int) ([]byte, error) {
	const boundary = 1 << 16 // a multiple of every system's page size
	f.unmap()
	skip := offset % boundary
	var err error
	if f.view, err = mmap.MapRegion(f.file, int(skip)+length, mmap.RDONLY, 0, offset-skip); err != nil {
		return nil, explain(err)
	}
	return f.view[skip:], nil
}

func (f *File) unmap() {
	if f.view != nil {
		_ = f.view.Unmap() // it was only read
		f.view = nil
	}
}

// Close discards the file. It may be called on nil, and more than once.
func (f *File) Close() {
	if f == nil {
		return
	}
	f.unmap()
	_ = f.file.Close() // nothing of value is lost if these fail
	if f.named {
		_ = os.Remove(f.file.Name())
		f.named = false
	}
}

func explain(err error) error {
	if err == nil {
		return nil
	}
	variable := "TMPDIR"
	if runtime.GOOS == "windows" {
		variable = "TMP"
	}
	return fmt.Errorf("temporary file: %w; set %s to a folder with room", err, variable)
}
