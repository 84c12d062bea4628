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
)

// Write replaces the file at path by what write produces. On any failure the old file stays.
func Write(path string, write func(io.Writer) error) error {
	if err := checkTarget(path); err != nil {
		return err
	}
	target := path
	if linked, err := filepath.EvalSymlinks(path); err == nil { // a link stays one
		target = linked
	}
	return describe(path, replace(target, func(file io.Writer) error {
		buffered := bufio.NewWriterSize(file, 1<<18)
		if err := write(buffered); err != nil {
			return err
		}
		return buffered.Flush()
	}))
}

// Check reports whether Write could create path, so that long work is not wasted.
func Check(path string) error {
	if err := checkTarget(path); err != nil {
		return err
	}
	probe, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path))
	if err != nil {
		return describe(path, err)
	}
	return describe(path, errors.Join(probe.Close(), os.Remove(probe.Name())))
}

func checkTarget(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it is a folder or a device; name a file", path)
	}
	return nil
}

// describe names the user's path instead of the temporary file beside it.
func describe(path string, err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
