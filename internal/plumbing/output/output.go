// Package output writes files whole or not at all.
package output

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Error is a file that could not be written.
type Error struct {
	Path string
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("cannot write %s: %v", e.Path, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// Stdout is the path that stands for standard output.
const Stdout = "-"

// Write replaces the file at path by what write produces. On any failure the old file stays.
func Write(path string, write func(io.Writer) error) error {
	if path == Stdout {
		return write(os.Stdout)
	}
	target := path
	if linked, err := filepath.EvalSymlinks(path); err == nil { // a link stays one
		target = linked
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return &Error{path, errors.New("it is a folder or a device; name a file")}
	}
	err := replace(target, func(file io.Writer) error {
		buffered := bufio.NewWriterSize(file, 1<<18)
		if err := write(buffered); err != nil {
			return err
		}
		return buffered.Flush()
	})
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok { // it names the temporary file
		err = cause.Err
	}
	return &Error{path, err}
}

// Check reports whether Write could create path, so that long work is not wasted. It begins such a write, and gives it up.
func Check(path string) error {
	trial := errors.New("only a trial")
	// Windows's writer does not wrap
	if err := Write(path, func(io.Writer) error { return trial }); !strings.HasSuffix(err.Error(), trial.Error()) {
		return err
	}
	return nil
}
