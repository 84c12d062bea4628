package format

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/internal/sheet"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
	"github.com/lowrank-go/lowrank/internal/safetensors"
)

// Read reads the matrix at path, or from standard input if path is "-". The file may be compressed
// with gzip, bzip2 or zstd. Nil options mean the defaults.
func Read(path string, options *Options) (m *data.Matrix, info Info, err error) {
	return newParser(options).readPath(path)
}

func (p *parser) readPath(path string) (m *data.Matrix, info Info, err error) {
	if err := refuseFolder(path); err != nil {
		return nil, info, err
	}
	err = textfile.With(path, func(file *os.File) error {
		m, info, err = p.read(file)
		return err
	})
	return m, info, err
}

// Parse is Read for a stream.
func Parse(r io.Reader, options *Options) (*data.Matrix, Info, error) {
	return newParser(options).read(r)
}

func (p *parser) read(r io.Reader) (*data.Matrix, Info, error) {
	defer p.builder.Discard()
	if file, ok := r.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			p.file, p.fileBytes = file, info.Size()
		}
	}
	from := &source{Reader: r}
	if !slices.Contains([]Blanks{"", Unknown, Zero, ZeroInCounts}, p.Blanks) {
		return nil, p.info, fault.Settingf("blanks are unknown or zero, not %q", p.Blanks)
	}
	if !slices.Contains([]Flatten{"", AsPictures, AsRows}, p.Flatten) {
		return nil, p.info, fault.Settingf("an array is flattened as pictures or rows, not %q", p.Flatten)
	}
	if err := p.parse(from); err != nil {
		return nil, p.info, from.blame(textfile.Explain(err))
	}
	if p.Array != "" && p.info.Format != NPZ && !p.info.hasArrays {
		return nil, p.info, fault.Settingf("it was read as %s, which has no arrays for Options.Array to choose among", p.info.Format)
	}
	if p.ClassColumn != "" && !slices.Contains([]Format{Table, NPZ, JSONLines}, p.info.Format) {
		return nil, p.info, fault.Settingf("it was read as %s, which has no column of classes; give those in a file of their own", p.info.Format)
	}
	if p.Flatten != "" && !p.flattened {
		return nil, p.info, fault.Settingf("it is no array of three dimensions, so Options.Flatten does not apply")
	}
	if p.ignoresLayout() {
		return nil, p.info, fault.Settingf("it was read as %s, to which the options for a table's layout do not apply", p.info.Format)
	}
	for _, s := range p.skipped {
		p.note(s.message, s.Tally)
	}
	if err := p.applyNames(); err != nil {
		return nil, p.info, err
	}
	m, err := p.build()
	return m, p.info, from.blame(err)
}

// ignoresLayout reports whether an option for text was given that the file's format has no use for.
func (p *parser) ignoresLayout() bool {
	switch p.info.Format {
	case Table:
		return false
	case Triplets:
		return p.forTable()
	case Lists:
		return p.forTable() || p.Columns != "" || p.Decimal != 0
	case NPY, NPZ, IDX, Vectors, Safetensors, JSONLines:
		o := p.Options
		if p.info.Format == JSONLines {
			o.RowLabels, o.Skip, o.Comment = "", 0, ""
		}
		if p.info.Classes != nil { // which came from an array
			o.ClassColumn = ""
		}
		return o.laidOut() || o.Skip != 0 || o.Comment != ""
	}
	return p.laidOut()
}

func (p *parser) parse(from io.Reader) error {
	r, err := textfile.Decompress(untilFault{from, p.builder})
	if err != nil {
		return err
	}
	return r.Finish(p.contents(r.Reader))
}

func (p *parser) contents(r *bufio.Reader) error {
	head, _ := r.Peek(16) // a shorter file is judged by what it has
	if err := textfile.RefuseForeign(head); err != nil {
		return err
	}
	switch {
	case p.Format == Parquet, sheet.IsParquet(head):
		return p.readParquet(r)
	case p.Format == NPY, p.Format == "" && bytes.HasPrefix(head, []byte(npyMagic)):
		p.info.Format = NPY
		return p.npy(r)
	case p.Format == NPZ, p.Format == "" && bytes.HasPrefix(head, []byte("PK\x03\x04")):
		p.info.Format = NPZ
		return p.npz(r)
	case p.Format == IDX, p.Format == "" && looksLikeIDX(head):
		p.info.Format = IDX
		return p.idx(r)
	case p.Format == Pictures:
		return errors.New("pictures are read from a folder, or from two files or more")
	case p.listOnly:
		return errors.New("this is no array")
	case p.Format == Safetensors, safetensors.Detect(head):
		p.uncompressed = p.startsWith(head)
		return p.safetensors(r)
	case p.Format == "" && vecsName.MatchString(p.path()):
		return errors.New("this is a file of vectors that each start with their length; " +
			"load it with numpy.fromfile, reshape it, drop the first column, and save it with numpy.save")
	case p.Format == Vectors, p.Format == "" && p.looksLikeVectors(r):
		return p.vectors(r)
	}
	text, err := textfile.Decode(r, p.Encoding)
	if err != nil {
		return err
	}
	sample, text, err := takeSample(p.passOver(textfile.LimitLines(text)))
	if err != nil {
		return err
	}
	switch p.info.Format = cmp.Or(p.Format, p.recognise(sample[:min(len(sample), 4*sampleBytes)])); p.info.Format {
	case MatrixMarket:
		return p.matrixMarket(text)
	case SVMLight:
		return p.svmlight(text)
	case Dictionary:
		return p.dictionary(text)
	case Lists:
		return p.lists(sample, text)
	case JSONLines:
		return p.jsonLines(sample, text)
	case Table, Triplets, "":
		if p.holdsLists(sample) {
			return p.listsInCells(sample, text)
		}
		if keys := sheet.PartitionKeys(p.path()); keys != nil {
			p.note("only Parquet files get a column from their folders' names, so %s was not read", quote(keys[0]))
		}
		return p.delimited(sample, text)
	}
	return fmt.Errorf("unknown format %q; use %s", p.Format, label.Alternatives(Formats()))
}

var vecsName = regexp.MustCompile(`(?i)\.[fbi]vecs(\.\w+)?$`)

// startsWith reports whether there is a file, and it starts so.
func (p *parser) startsWith(head []byte) bool {
	if p.file == nil {
		return false
	}
	own := make([]byte, len(head))
	_, err := p.file.ReadAt(own, 0)
	return err == nil && bytes.Equal(own, head)
}

// recognise names the text formats that have a form of their own. The rest are delimited.
func (p *parser) recognise(sample []byte) Format {
	switch {
	case bannerPattern.Match(sample):
		return MatrixMarket
	case jsonStart.Match(sample):
		return JSONLines
	case looksLikeSVMLight(sample):
		return SVMLight
	case !p.laidOut() && looksLikeDictionary(sample):
		return Dictionary
	}
	return ""
}
