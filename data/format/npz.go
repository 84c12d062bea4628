package format

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

// labelsMember is the array in which an .npz file carries labels: the bytes of a JSON npzLabels.
const labelsMember = "labels"

type npzLabels struct {
	Rows    []string `json:"rows"`
	Columns []string `json:"columns"`
}

// archive opens the arrays of an .npz file, and keeps the first fault.
type archive struct {
	*zip.Reader
	err error
}

// openArchive needs all of the file at hand, since a zip's index is at its end.
func (p *parser) openArchive(contents io.Reader) (*zip.Reader, error) {
	whole, size, err := textfile.AnyPlace(p.file, contents, "PK")
	if err != nil {
		return nil, err
	}
	return zip.NewReader(whole, size)
}

func (z *archive) has(name string) bool {
	return slices.ContainsFunc(z.File, func(f *zip.File) bool { return f.Name == name+".npy" })
}

func (z *archive) array(name string) *array {
	if z.err != nil {
		return nil
	}
	var member fs.File
	var a *array
	if member, z.err = z.Open(name + ".npy"); z.err == nil {
		a, z.err = openArray(bufio.NewReader(member))
	}
	return a
}

// text reads an array that holds bytes or one short string.
func (z *archive) text(name string) []byte {
	a := z.array(name)
	if z.err != nil {
		return nil
	}
	var contents []byte
	contents, z.err = io.ReadAll(io.LimitReader(a.r, int64(memory.Free()/4)))
	return bytes.ReplaceAll(contents, []byte{0}, nil)
}

// index reads the next element of a, which must be a whole number from 0 to most.
func (z *archive) index(a *array, most int) int {
	if z.err != nil {
		return 0
	}
	var value float64
	if value, z.err = a.next(); z.err == nil && !(value >= 0 && value <= float64(most)) {
		z.err = fmt.Errorf("the index %g is outside the matrix; the file is damaged", value)
	}
	return int(value)
}

// verify reads each array to its end, where the zip reader checks its checksum.
func (z *archive) verify(arrays ...*array) error {
	for _, a := range arrays {
		if z.err == nil {
			_, z.err = io.Copy(io.Discard, a.r)
		}
	}
	return z.err
}

// checkLabels refuses labels that would not fit as text, while decoded, and as strings.
func (p *parser) checkLabels(z *archive) error {
	const copies = 4
	info, err := fs.Stat(z, labelsMember+".npy")
	if err != nil {
		return err
	}
	shape := z.array("shape")
	lines := z.index(shape, 1<<62) + z.index(shape, 1<<62)
	return memory.Budget{Limit: p.MemoryLimit}.CheckReading("holding the labels",
		copies*float64(info.Size())+memory.ShapeBytes(lines, 0))
}

func (p *parser) npz(contents io.Reader) error {
	reader, err := p.openArchive(contents)
	if err != nil {
		return fmt.Errorf("the .npz file is truncated or damaged (%w); copy or save it again", err)
	}
	z := &archive{Reader: reader}
	if p.ClassColumn != "" {
		if err := p.classArray(z); err != nil {
			return err
		}
	}
	switch {
	case slices.ContainsFunc(z.File, func(f *zip.File) bool { return strings.HasSuffix(f.Name, ".xml") }):
		return errors.New("this is a spreadsheet's own format (.xlsx or .ods); save the sheet as CSV")
	case slices.ContainsFunc(z.File, func(f *zip.File) bool { return strings.HasSuffix(f.Name, ".pkl") }):
		return errors.New("this is a pickle from PyTorch; save the tensor with numpy.save")
	case p.Array != "" || !z.has("format") || !z.has("shape") || !z.has("data"): // from numpy.savez
		return p.oneArray(z)
	case z.has(labelsMember):
		var labels npzLabels
		if err := p.checkLabels(z); err != nil {
			return err
		}
		if text := z.text(labelsMember); z.err == nil {
			z.err = json.Unmarshal(text, &labels)
		}
		p.rowLabels, p.columnLabels = labels.Rows, labels.Columns
	}

	layout, shape, values := string(z.text("format")), z.array("shape"), z.array("data")
	rows, columns := z.index(shape, 1<<62), z.index(shape, 1<<62)
	if err := z.verify(shape); err != nil {
		return err
	}
	if shape.left+len(shape.chunk) > 0 {
		return errors.New("the array has more than two dimensions")
	}
	if err := p.claim(rows, columns, float64(values.left)); err != nil {
		return err
	}
	if values.dtype == "f4" {
		p.missing.addRounded()
	}
	switch layout {
	case "csr":
		return z.compressed(values, rows, columns, p.add)
	case "csc":
		return z.compressed(values, columns, rows, func(j, i int, value float64) { p.add(i, j, value) })
	case "coo":
		return z.coordinates(values, rows, columns, p.add)
	}
	return fmt.Errorf("SciPy's %s layout is not supported; save matrix.tocsr()", quote(layout))
}

// oneArray reads the array that the options name, or the only one.
func (p *parser) oneArray(z *archive) error {
	var names []string
	for _, member := range z.File {
		if name, isArray := strings.CutSuffix(member.Name, ".npy"); isArray && name != p.ClassColumn {
			names = append(names, name)
		}
	}
	name := p.Array
	switch {
	case names == nil:
		return errors.New("this archive holds no array; unzip it, or save one with scipy.sparse.save_npz or numpy.save")
	case name == "" && len(names) == 1:
		name = names[0]
	case name == "":
		return fault.Errorf(ErrAmbiguous, "this archive holds the arrays %s; choose one with Options.Array", z.describe(names))
	case !z.has(name):
		return fault.Settingf("there is no array %s; the archive holds %s", quote(name), z.describe(names))
	}
	a := z.array(name)
	if z.err == nil {
		z.err = p.dense(a)
	}
	return z.verify(a)
}

// describe lists the first arrays with their shapes.
func (z *archive) describe(names []string) string {
	const most = 20
	var items []string
	for _, name := range names[:min(most, len(names))] {
		item := quote(name)
		if a := z.array(name); z.err == nil {
			item += " " + strings.ReplaceAll(fmt.Sprint(a.shape), " ", " x ")
		}
		items = append(items, item)
	}
	if len(names) > most {
		items = append(items, "and more")
	}
	return strings.Join(items, ", ")
}

func (z *archive) store(values *array, i, j int, add func(i, j int, value float64)) {
	var value float64
	if z.err == nil {
		value, z.err = values.next()
	}
	if z.err == nil {
		add(i, j, value)
	}
}

func (z *archive) compressed(values *array, major, minor int, add func(i, j int, value float64)) error {
	offsets, indices, entries := z.array("indptr"), z.array("indices"), values.left
	at := z.index(offsets, 0)
	for i := 0; i < major && z.err == nil; i++ {
		end := z.index(offsets, entries)
		if end < at && z.err == nil {
			return errors.New("the offsets are out of order; the file is damaged")
		}
		for ; at < end && z.err == nil; at++ {
			z.store(values, i, z.index(indices, minor-1), add)
		}
	}
	return z.verify(values, offsets, indices)
}

func (z *archive) coordinates(values *array, rows, columns int, add func(i, j int, value float64)) error {
	var is, js *array
	if z.has("coords") { // newer SciPy: one array of all rows, then all columns
		is, js = z.array("coords"), z.array("coords")
		for n := values.left; n > 0 && z.err == nil; n-- {
			z.index(js, rows-1)
		}
	} else {
		is, js = z.array("row"), z.array("col")
	}
	for n := values.left; n > 0 && z.err == nil; n-- {
		z.store(values, z.index(is, rows-1), z.index(js, columns-1), add)
	}
	return z.verify(values, is, js)
}
