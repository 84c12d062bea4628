package format

import (
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/internal/sheet"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

// classPlace returns the place of Options.ClassColumn, or -1.
func (p *parser) classPlace(l *layout) (int, error) {
	if p.ClassColumn == "" {
		return -1, nil
	}
	places, err := sheet.Find(p.ClassColumn, l.header, l.width)
	switch {
	case err != nil:
		return -1, err
	case len(places) != 1:
		return -1, fault.Settingf("the classes are in one column, not in %d", len(places))
	case p.Transpose:
		return -1, fault.Settingf("a column of classes is for the rows as the file has them, so it cannot go with Options.Transpose")
	}
	return places[0], nil
}

// ReadClasses reads a class for each row of m. The file is a .npy or IDX array of numbers, or text
// with a class on each line. If m has row labels, each line may instead have a row's label and then
// its class, in any order. One line more than rows is a header. A class that is unknown, as NA, ? and the codes
// in missing say, is empty.
func ReadClasses(path, encoding string, m *data.Matrix, missing ...string) ([]string, error) {
	classes, err := readClasses(path, encoding, m)
	unknown := newCodes(strings.Join(missing, ","))
	for i, class := range classes {
		classes[i] = unknown.class(class)
	}
	return classes, err
}

func readClasses(path, encoding string, m *data.Matrix) ([]string, error) {
	lines, err := readClassLines(path, encoding)
	if err != nil {
		return nil, err
	}
	rows, _ := m.Dims()
	labels, _ := m.Labels()
	pairs := cutInPairs(lines)
	byLabel := map[string]string{}
	for _, pair := range pairs {
		if class, seen := byLabel[pair[0]]; seen && tidyID(class) != tidyID(pair[1]) && slices.Contains(labels, pair[0]) {
			return nil, fault.Errorf(data.ErrMismatch, "%s gives the row %s two classes", path, quote(pair[0]))
		}
		byLabel[pair[0]] = pair[1]
	}
	if len(lines) == rows+1 && !slices.Contains(lines[1:], lines[0]) {
		lines, pairs = lines[1:], pairs[min(1, len(pairs)):]
	}
	// Classes repeat, so first cells that never do are the rows' labels.
	switch labelled := len(pairs) > 0 && len(byLabel) >= len(pairs); {
	case labelled && labels != nil:
		return classesByLabel(path, labels, byLabel)
	case len(lines) != rows:
		return nil, fault.Errorf(data.ErrMismatch, "%s has %d classes for %d rows; it needs one a line, with no title", path, len(lines), rows)
	case labelled && numbersRows(pairs):
		for i, pair := range pairs {
			lines[i] = pair[1]
		}
	case labelled:
		return nil, fault.Errorf(data.ErrMismatch, "%s has a label before each class, but the rows have no labels; give only the classes, in the rows' order", path)
	}
	for i, line := range lines {
		unquoted, err := strconv.Unquote(line)
		if err == nil {
			line = unquoted
		}
		lines[i] = line
	}
	return lines, nil
}

// numbersRows reports whether the first cells count up from 0 or 1, as the index of pandas or R does.
func numbersRows(pairs [][2]string) bool {
	first := slices.Index([]string{"0", "1"}, pairs[0][0])
	for i, pair := range pairs {
		if first < 0 || pair[0] != strconv.Itoa(first+i) {
			return false
		}
	}
	return true
}

func classesByLabel(path string, labels []string, byLabel map[string]string) (classes []string, err error) {
	for _, label := range labels {
		class, found := byLabel[label]
		if !found {
			return nil, fault.Errorf(data.ErrMismatch, "%s has no class for the row %s", path, quote(label))
		}
		classes = append(classes, class)
	}
	return classes, nil
}

// cutInPairs returns the two cells of each line, or nil unless one separator gives every line two.
func cutInPairs(lines []string) (pairs [][2]string) {
	for _, delimiter := range []string{"\t", ",", ";"} {
		pairs = nil
		err := (&sheet.Splitter{Delimiter: delimiter, OneLine: true}).Each(strings.NewReader(strings.Join(lines, "\n")), func(r record) error {
			if len(r.Cells) >= 2 && r.Filled() <= 2 {
				pairs = append(pairs, [2]string{tidyLabel(r.Cells[0]), r.Cells[1]})
			}
			return nil
		})
		if err == nil && len(pairs) == len(lines) {
			return pairs
		}
	}
	return nil
}

// classArray reads Info.Classes from the array of an .npz file that Options.ClassColumn names.
func (p *parser) classArray(z *archive) error {
	if p.Transpose {
		return fault.Settingf("an array of classes is for the rows as the file has them, so it cannot go with Options.Transpose")
	}
	classes := newParser(&Options{Array: p.ClassColumn, Partial: true, Missing: p.Missing})
	classes.listOnly = true
	defer classes.builder.Discard()
	if err := classes.oneArray(z); err != nil {
		return err
	}
	array, err := classes.build()
	p.info.Classes, err = numbersAsLines("the array "+quote(p.ClassColumn), array, err)
	return err
}

func readClassLines(path, encoding string) (lines []string, err error) {
	var array *data.Matrix
	p := newParser(&Options{Partial: true})
	p.listOnly = true
	err = textfile.With(path, func(file *os.File) (err error) {
		array, _, err = p.read(file)
		return err
	})
	if p.info.Format != "" {
		return numbersAsLines(path, array, err)
	}
	err = textfile.WithText(path, encoding, func(text io.Reader) error {
		all, err := io.ReadAll(text)
		for line := range strings.Lines(string(all)) {
			if strings.Trim(line, " \t\r\n,;") != "" {
				lines = append(lines, strings.TrimSpace(line))
			}
		}
		return err
	})
	return lines, err
}

func numbersAsLines(path string, array *data.Matrix, err error) (lines []string, _ error) {
	if err != nil {
		return nil, err
	}
	rows, columns := array.Dims()
	if min(rows, columns) != 1 {
		return nil, fault.Errorf(data.ErrMismatch, "%s is %d x %d; classes are one number for each row", path, rows, columns)
	}
	lines = make([]string, rows*columns)
	return lines, array.EachRow(func(i int, known []int32, values []float64) {
		for p, j := range known {
			lines[i*columns+int(j)] = strconv.FormatFloat(values[p], 'f', -1, 64)
		}
	})
}
