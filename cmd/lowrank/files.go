package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lowrank-go/lowrank/internal/plumbing/output"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

// A command reads its operands and the files of readFlags, and writes those of writeFlags and a checkpoint.
// No command starts its work before they have been held against each other.
var (
	readFlags = []string{
		"model", "init", "add-to", "test", "classes", "holdout", "only", "exclude",
		"row-names", "column-names", "stop-words", "dictionary", "similarity", "analogy",
	}
	writeFlags = []string{"output", "save", "report", "csv", "chart"}
	// updates has the one input that an output may replace: a model, by the model that is made from it.
	updates = map[string]string{
		"train --output": "--init", "recommend --save": "--init", "predict --save": "--init", "embed --output": "--add-to",
	}
	// piping are the commands whose --output is a table.
	piping = []string{"encode", "decode", "export", "recommend", "predict", "derive", "count"}
	// passedOver are the outputs that no reader of a folder takes for data.
	passedOver = []string{".safetensors", ".html", ".htm", ".svg"}
)

const checkpointSuffix, checkpointRole = ".checkpoint", "the checkpoint"

// namedFile is a file or folder of a call, and the words that name its part in it.
type namedFile struct{ path, role string }

// namedBy returns the files of those flags.
func namedBy(flags *pflag.FlagSet, names []string) (files []namedFile) {
	flags.Visit(func(f *pflag.Flag) {
		if !slices.Contains(names, f.Name) {
			return
		}
		paths := []string{f.Value.String()}
		if list, repeats := f.Value.(pflag.SliceValue); repeats {
			paths = list.GetSlice()
		}
		for _, path := range paths {
			if f.Name == "chart" {
				_, path = splitChart(path)
			}
			if _, err := strconv.ParseFloat(path, 64); f.Name == "holdout" && err == nil { // a share
				continue
			}
			if path != "" {
				files = append(files, namedFile{path, "--" + f.Name})
			}
		}
	})
	return files
}

// filesOf lists what a call reads, and what it writes or deletes.
func (a *app) filesOf(c *cobra.Command, operands []string) (reads, writes []namedFile) {
	for _, path := range operands {
		reads = append(reads, namedFile{path, "an input"})
	}
	writes = namedBy(c.Flags(), writeFlags)
	if c.Flags().Lookup("resume") != nil && writes != nil {
		for _, path := range a.processes.Files(writes[0].path + checkpointSuffix) {
			writes = append(writes, namedFile{path, checkpointRole})
		}
	}
	return append(reads, namedBy(c.Flags(), readFlags)...), writes
}

// checkFiles refuses an output that would cost an input or another output, that a second run would read, or that cannot be written.
func (a *app) checkFiles(c *cobra.Command, operands []string) error {
	reads, writes := a.filesOf(c, operands)
	if at := slices.IndexFunc(writes, func(f namedFile) bool { return f.path == output.Stdout }); at >= 0 {
		if writes[at].role != "--output" || !slices.Contains(piping, c.Name()) || a.json {
			return usagef("only a table's --output can be standard output, and not with --json")
		}
		a.piped = true
		writes = slices.Delete(writes, at, at+1)
	}
	for i, written := range writes {
		updated := updates[c.Name()+" "+written.role]
		for _, other := range slices.Concat(reads, writes[:i]) {
			if other.role != updated && sameFile(written.path, other.path) {
				return usagef("%s is named twice, as %s and as %s, and would be overwritten; choose another output",
					written.path, other.role, written.role)
			}
		}
	}
	for _, read := range reads {
		if err := checkOutside(read.path, writes); err != nil {
			return err
		}
	}
	for _, written := range writes {
		if !a.processes.Leads() || written.role == checkpointRole { // a run goes on without that
			continue
		}
		if err := output.Check(written.path); err != nil {
			return err
		}
	}
	return nil
}

// checkOutside refuses an output in a folder that is read, or behind a link in it.
func checkOutside(folder string, writes []namedFile) error {
	if info, err := os.Stat(folder); err != nil || !info.IsDir() || writes == nil {
		return nil //nolint:nilerr // its reader reports that
	}
	places := reach(folder, nil)
	for _, written := range writes {
		extension := strings.ToLower(filepath.Ext(written.path))
		harmless := slices.Contains(passedOver, extension) || written.role == checkpointRole
		within := func(place string) bool { return liesIn(written.path, place) }
		if !harmless && slices.ContainsFunc(places, within) {
			return usagef("%s lies in the input folder %s, where it would replace an input or be read as one; choose another output",
				written.path, folder)
		}
	}
	return nil
}

// reach adds a path to the places, and all that the links below it lead to.
func reach(path string, places []string) []string {
	target, err := filepath.EvalSymlinks(path)
	if err != nil || slices.Contains(places, target) {
		return places
	}
	places = append(places, target)
	_ = filepath.WalkDir(target, func(below string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type()&fs.ModeSymlink != 0 {
			places = reach(below, places)
		}
		return nil // what cannot be listed cannot be read
	})
	return places
}

// liesIn reports whether a file, which need not exist, is that place or lies below it.
func liesIn(path, place string) bool {
	folder := filepath.Dir(path)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		folder = filepath.Dir(target)
	}
	// The system resolves each "..", so that links on the way mislead nothing.
	for !sameFile(folder, place) {
		parent := folder + string(filepath.Separator) + ".."
		if !exists(parent) || sameFile(folder, parent) {
			return sameFile(path, place)
		}
		folder = parent
	}
	return true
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
	sameName := other != "" && path != filepath.Dir(path) && filepath.Base(path) == filepath.Base(other)
	return sameName && sameFile(filepath.Dir(path), filepath.Dir(other))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
