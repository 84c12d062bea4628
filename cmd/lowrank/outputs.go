package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/lowrank-go/lowrank/internal/plumbing/output"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

// checkOutputs fails early for a path that cannot be written, or that is also an input or another
// output. Empty paths are skipped.
func checkOutputs(inputs []string, paths ...string) error {
	for i, path := range paths {
		if path == "" {
			continue
		}
		if slices.ContainsFunc(slices.Concat(inputs, paths[:i]), func(other string) bool { return sameFile(path, other) }) {
			return usagef("%s is named twice, and would be overwritten; choose another output", path)
		}
		if err := output.Check(path); err != nil {
			return err
		}
	}
	return nil
}

// sameFile also knows the file behind standard input, and two spellings of a file that is yet to be made.
func sameFile(path, other string) bool {
	target, missing := os.Stat(path)
	source, err := os.Stat(other)
	if other == textfile.Stdin {
		source, err = os.Stdin.Stat()
	}
	if missing == nil || err == nil {
		return missing == nil && err == nil && os.SameFile(target, source)
	}
	return other != "" && path != filepath.Dir(path) && filepath.Base(path) == filepath.Base(other) && sameFile(filepath.Dir(path), filepath.Dir(other))
}

// saveOrRescue saves what took long to make. If that fails, it tries the temporary folder, and the error says so.
func saveOrRescue(path string, save func(path string) error) error {
	err := save(path)
	if err == nil {
		return nil
	}
	folder, failed := os.MkdirTemp("", "lowrank-")
	if failed != nil {
		return err
	}
	rescued := filepath.Join(folder, "rescued"+filepath.Ext(path))
	if save(rescued) != nil {
		_ = os.Remove(folder) // it is empty
		return err
	}
	return fmt.Errorf("%w; the result was saved as %s instead", err, rescued)
}
