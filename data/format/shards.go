package format

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
	"github.com/lowrank-go/lowrank/internal/processes"
)

// ReadShards reads files, and all in any folders, as one matrix: each as Read would, and their rows
// stacked in that order. Columns are matched by label or, if there are none, by place. A row label that
// is in two files is an error, but for triplets in Parquet, which are one table however they are cut.
// Pictures are a row each. Each of the Notes starts with the name of its file.
func ReadShards(ctx context.Context, paths []string, options *Options) (*data.Matrix, Info, error) {
	t := processes.In(ctx)
	files, notes, err := listShards(paths, t, cmp.Or(options, &Options{}).Format)
	if err != nil {
		return nil, Info{}, err
	}
	if len(files) == 1 && t == nil {
		m, info, err := newParser(options).readFile(ctx, files[0].Path)
		info.Notes = slices.Concat(notes, mergeNotes([]shard{{Path: files[0].Path, Notes: info.Notes}}))
		return m, info, err
	}
	if t != nil && options != nil && (options.Symmetric == Yes || options.Categories != "") {
		return nil, Info{}, fault.Settingf("Options.Symmetric=yes and Options.Categories need all rows in one process")
	}
	s := newStack(t, *cmp.Or(options, &Options{}))
	if s.Format == "" && !slices.ContainsFunc(files, func(file shardFile) bool { return !isPicture(file.Path) }) {
		s.Format = Pictures
	}
	if s.Format == Pictures && t == nil {
		m, info, err := newParser(options).readPictures(ctx, files)
		info.Notes = slices.Concat(notes, mergeNotes([]shard{{Path: paths[0], Notes: info.Notes}}))
		return m, info, err
	}
	if err := t.While(ctx, func() error { return s.read(ctx, deal(files, t.Size())[t.Index()]) }); err != nil {
		return nil, Info{}, err
	}
	m, info, err := s.build()
	info.Notes = append(notes, info.Notes...)
	return m, info, err
}

// shardFile is a file to be read.
type shardFile struct {
	Path  string
	Name  string // within the folder, if that is the only input; otherwise the path
	Bytes int64
}

// listShards puts each folder's files in its place. All processes must see the same.
func listShards(paths []string, t *processes.Communicator, format Format) ([]shardFile, []string, error) {
	l := &shardList{seen: map[string]string{}, format: format}
	var err error
	for _, path := range paths {
		if path == textfile.Stdin && (len(paths) > 1 || t != nil) {
			err = fault.Settingf("standard input cannot be one of several inputs, or be read by several processes; name files")
		}
		err = cmp.Or(err, l.add(path))
	}
	for i, file := range l.files {
		l.files[i].Name = filepath.ToSlash(file.Path)
		if below, failed := filepath.Rel(paths[0], file.Path); failed == nil && len(paths) == 1 {
			l.files[i].Name = filepath.ToSlash(below)
		}
	}
	if err == nil && len(l.files) == 0 {
		err = fault.Settingf("no file was named")
	}
	if err = t.Agree(err); err != nil {
		return nil, nil, err
	}
	digests, err := processes.Gather(t, digest(fmt.Sprint(l.files)))
	if other := slices.IndexFunc(digests, func(d uint64) bool { return d != digests[0] }); other > 0 {
		err = fmt.Errorf("process 1 and process %d see different files, or sizes, in %s; "+
			"all need the same, on a shared disk or in copies", other+1, paths[0])
	}
	return l.files, l.notes, err
}

type shardList struct {
	files  []shardFile
	notes  []string
	format Format
	seen   map[string]string // the names under which files were listed, by their real paths
}

// noShard is what lies beside shards: descriptions, checksums, models, checkpoints and reports.
var noShard = regexp.MustCompile(`(?i)^(readme|licen[cs]e)\b|\.(md|json|crc|md5|sha256|html?|svg|safetensors)$|\.checkpoint(\.|$)`)

func (l *shardList) add(path string) error {
	info, err := os.Stat(path)
	if err != nil && path != textfile.Stdin {
		return textfile.With(path, func(*os.File) error { return err }) // which words it as for any file
	}
	if path == textfile.Stdin || !info.IsDir() {
		return l.addFile(path, info)
	}
	if err := refuseFolder(path); err != nil {
		return err
	}
	names, others, err := l.sortFolder(path)
	for _, name := range names {
		err = cmp.Or(err, l.add(filepath.Join(path, name)))
	}
	l.noteTextOrder(path, names)
	if len(others) > 0 {
		l.notes = append(l.notes, fmt.Sprintf("%s: passed over what is no %s by its name: %s",
			path, kindOf(names), label.AndMore(others[0], len(others))))
	}
	if err == nil && names == nil {
		return fmt.Errorf("%s is a folder with no matrix file or picture", path)
	}
	return err
}

var digits = regexp.MustCompile(`\d+`)

// noteTextOrder tells of the first two files whose numbers have another order than their names.
func (l *shardList) noteTextOrder(folder string, names []string) {
	for i := 1; i < len(names); i++ {
		a, b := names[i-1], names[i]
		if len(a) > len(b) && digits.ReplaceAllString(a, "") == digits.ReplaceAllString(b, "") {
			l.notes = append(l.notes, fmt.Sprintf("%s: the files are in the order of their names as text, so %s comes before %s; "+
				"leading zeros put them in the order of their numbers", folder, quote(a), quote(b)))
			return
		}
	}
}

func kindOf(names []string) string {
	if names != nil && isPicture(names[0]) {
		return "PNG or JPEG picture"
	}
	return "matrix"
}

// sortFolder returns the files below a folder that are to be read, and the others. It takes the
// pictures if they are over two thirds.
func (l *shardList) sortFolder(path string) (names, others []string, err error) {
	var pictures []string
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := name != "." && strings.ContainsAny(filepath.Base(name)[:1], "._")
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", path, err)
		case entry.Name() == "_delta_log" || entry.Name() == ".hoodie":
			return fault.Errorf(ErrContents, "%s has a log (%s) that says which of its files still count; save the table as plain Parquet", path, name)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir():
		case isPicture(name) && entry.Name()[0] != '.': // cameras start names with _
			pictures = append(pictures, name)
		case hidden:
		case noShard.MatchString(entry.Name()):
			others = append(others, name)
		default:
			names = append(names, name)
		}
		return nil
	})
	if l.format == Pictures || l.format == "" && len(pictures) > 2*len(names) {
		return pictures, append(others, names...), err
	}
	return names, append(others, pictures...), err
}

func (l *shardList) addFile(path string, info fs.FileInfo) error {
	file := shardFile{Path: path}
	if info != nil && info.Mode().IsRegular() {
		target, _ := filepath.EvalSymlinks(path) // it has just been found
		target, _ = filepath.Abs(target)
		if first, twice := l.seen[target]; twice {
			return fault.Settingf("%s and %s are one file, whose rows would count twice", first, path)
		}
		l.seen[target], file.Bytes = path, info.Size()
	}
	l.files = append(l.files, file)
	return nil
}

// deal cuts the files into a run for each process, with as few bytes in the largest as can be. Only the last may get none.
func deal(files []shardFile, processes int) [][]shardFile {
	cut := func(most int) (runs [][]shardFile, all bool) {
		rest := files
		for later := processes - 1; later >= 0; later-- {
			n, bytes := 0, 0
			for n < len(rest) && (n == 0 || len(rest)-n > later) {
				bytes += 1 + int(rest[n].Bytes)
				if bytes > most {
					break
				}
				n++
			}
			runs, rest = append(runs, rest[:n]), rest[n:]
		}
		return runs, len(rest) == 0
	}
	runs, _ := cut(sort.Search(1<<62, func(most int) bool {
		_, all := cut(most)
		return all
	}))
	return runs
}
