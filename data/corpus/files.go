package corpus

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

func (r *reader) readAll(ctx context.Context, paths []string) error {
	var passedOver []string
	folders := 0
	for _, root := range paths {
		if info, err := os.Stat(root); root == textfile.Stdin || err != nil || !info.IsDir() {
			if err := r.readFile(ctx, root); err != nil {
				return err
			}
			continue
		}
		folders++
		files, err := listFiles(root, r.options.Include)
		if err != nil {
			return err
		}
		for _, path := range files {
			if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // a link to a folder or to nothing, or a pipe
				passedOver = append(passedOver, path)
			} else if err := r.readFile(ctx, path); errors.Is(err, errBinary) {
				passedOver = append(passedOver, path)
			} else if err != nil {
				return err
			}
		}
	}
	if r.options.Include != nil && folders == 0 {
		return fault.Settingf("Options.Include chooses among the files of a folder, and none was named")
	}
	if len(passedOver) > 0 {
		r.note("passed over %d of the files, such as %s, since they are not text; Options.Include chooses files",
			len(passedOver), asText(passedOver[0]))
	}
	return nil
}

func (r *reader) readFile(ctx context.Context, path string) error {
	r.names = append(r.names, asText(textfile.Name(path)))
	return textfile.With(path, func(file *os.File) error { return r.read(ctx, file) })
}

// asText writes the bytes of a name that are not UTF-8 as %E9, so that it can be a label and stays distinct.
func asText(name string) (text string) {
	for len(name) > 0 {
		c, size := utf8.DecodeRuneInString(name)
		if c == utf8.RuneError && size == 1 {
			text += fmt.Sprintf("%%%02X", name[0])
		} else {
			text += name[:size]
		}
		name = name[size:]
	}
	return text
}

// listFiles returns the files below a folder, in order of name, leaving out hidden ones.
func listFiles(root string, include []string) (files []string, err error) {
	for _, glob := range include {
		if _, err := filepath.Match(glob, ""); err != nil {
			return nil, fault.Settingf("Options.Include=%s is not a valid pattern", glob)
		}
	}
	top := root + string(filepath.Separator) // which follows a link
	err = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		below, _ := filepath.Rel(root, path) // it lies there
		matches := func(glob string) bool {
			byName, _ := filepath.Match(strings.TrimPrefix(glob, "**/"), entry.Name())
			byPath, _ := filepath.Match(filepath.FromSlash(glob), below)
			return byName || byPath
		}
		switch hidden := err == nil && path != top && (strings.HasPrefix(entry.Name(), ".") || parquetSummary(entry.Name())); {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case err == nil && !hidden && !entry.IsDir() && (include == nil || slices.ContainsFunc(include, matches)):
			files = append(files, path)
		}
		return err
	})
	if err == nil && len(files) == 0 && include != nil {
		err = fault.Settingf("no file in %s matches Options.Include=%s", root, strings.Join(include, ","))
	}
	return files, err
}

// parquetSummary matches what Spark, Dask and pyarrow leave beside the parts of a data set.
var parquetSummary = regexp.MustCompile(`^_(metadata|common_metadata|SUCCESS|temporary|(started|committed)_\d+)$`).MatchString
