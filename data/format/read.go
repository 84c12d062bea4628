// Package format reads and writes matrix files: Matrix Market, SciPy .npz, NumPy .npy, svmlight,
// tables and triplets as delimited text or Parquet, and word-frequency dictionaries.
package format

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/internal/sheet"
	"github.com/lowrank-go/lowrank/internal/kernel/tensorfile"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

// Format names a kind of matrix file.
type Format string

// The formats that can be read.
const (
	MatrixMarket Format = "mtx"
	NPZ          Format = "npz"
	NPY          Format = "npy"
	Table        Format = "table"    // a row a line, with optional labels
	Triplets     Format = "triplets" // row, column, value
	IDX          Format = "idx"      // MNIST's
	Parquet      Format = "parquet"  // holds a Table or Triplets, and Info says which
	SVMLight     Format = "svmlight"
	Dictionary   Format = "dictionary" // word, frequency: first character by second, for two-character words
)

// Choice answers a question about a file's layout.
type Choice string

// The answers. The empty Choice leaves it to the file.
const (
	Yes Choice = "yes"
	No  Choice = "no"
)

// Options tune reading. The zero value finds out what it can from the contents.
type Options struct {
	Format    Format
	Encoding  string // of text; default UTF-8, or UTF-16 after a byte order mark
	Transpose bool
	// MinCount drops the entries below it. A dictionary also loses the characters that only they had.
	MinCount float64
	// MemoryLimit, if positive, keeps the entries on disk; see data.NewBuilder.
	MemoryLimit int64

	// Partial takes absent, empty and NA cells for unknown, and a stored zero for known; see data.Matrix.Partial.
	Partial bool
	// Repeats says what several entries of one cell become: by default their sum, or with Partial their mean.
	Repeats data.Merge

	// RowNames and ColumnNames are files of labels, one a line, for the rows and columns as the file has them.
	RowNames, ColumnNames string
	// Skip passes over that many first lines of a text, and Comment over those that start with it.
	Skip    int
	Comment string

	// The rest is for tables and triplets.

	Delimiter string // one character, "::", or " " for runs of blanks
	Decimal   rune   // '.' or ','
	Header    Choice // whether the first row holds names
	RowLabels Choice // whether a table's first column holds labels
	Quotes    Choice // whether a quote mark at the start of a cell encloses it
	// Columns names the row, the column and any value of triplets, as in "user,item,plays" or "1,2,4".
	// Drop names, in the same way, columns of a table to leave out.
	Columns, Drop string
	// Strict takes no line for a title, comment or footnote, and no row or column for a total.
	Strict bool
}

// Info says how a file was read.
type Info struct {
	Format Format
	// Notes tell of each guess, and of anything that was skipped or merged.
	Notes []string
	// Picture is the height and width of each row, for an array of pictures.
	Picture [2]int
	// RareWords are a dictionary's two-character words below MinCount.
	RareWords []string
	// Unfiltered is the matrix with the entries that MinCount dropped, or nil if it dropped none. A dictionary has none.
	Unfiltered *data.Matrix
}

// Read reads the matrix at path, or from standard input if path is "-". The file may be compressed
// with gzip or bzip2. Nil options mean the defaults.
func Read(path string, options *Options) (m *data.Matrix, info Info, err error) {
	if err := refuseFolder(path); err != nil {
		return nil, info, err
	}
	err = textfile.With(path, func(file *os.File) error {
		m, info, err = Parse(file, options)
		return err
	})
	return m, info, err
}

// Parse is Read for a stream.
func Parse(r io.Reader, options *Options) (*data.Matrix, Info, error) {
	return newParser(options).read(r)
}

func newParser(options *Options) *parser {
	p := &parser{Options: *cmp.Or(options, &Options{})}
	p.builder, p.info.Format = data.NewBuilder(p.MemoryLimit), p.Format
	if p.Partial {
		p.builder.MakePartial()
		p.Repeats = cmp.Or(p.Repeats, data.Mean)
	}
	p.builder.MergeBy(p.Repeats)
	return p
}

func (p *parser) read(r io.Reader) (*data.Matrix, Info, error) {
	defer p.builder.Discard()
	if file, ok := r.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			p.file, p.fileBytes = file, info.Size()
		}
	}
	from := &source{Reader: r}
	if err := p.parse(from); err != nil {
		return nil, p.info, from.blame(textfile.Explain(err))
	}
	if (p.Skip != 0 || p.Comment != "") && slices.Contains([]Format{NPY, NPZ, IDX}, p.info.Format) ||
		p.info.Format != Table && p.info.Format != Triplets && p.laidOut() || p.info.Format != Table && (p.RowLabels != "" || p.Drop != "") {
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

// laidOut reports whether any option speaks of a table or triplets.
func (o Options) laidOut() bool {
	return o.Delimiter != "" || o.Decimal != 0 || o.Header != "" || o.RowLabels != "" || o.Quotes != "" || o.Columns != "" || o.Drop != "" || o.Strict
}

// parser gathers what the reader of one format finds.
type parser struct {
	Options
	info                    Info
	builder                 *data.Builder
	file                    *os.File // if the source is one that can be read at any place
	fileBytes               int64
	rows, columns           int
	rowLabels, columnLabels []string
	rowPlaces, columnPlaces []int32
	labelBytes, nextCheck   float64
	skipped                 []skipped
	pairs                   bool                          // whether the file names cells and has no values
	onEntry                 func(i, j int, value float64) // if not nil, takes the entries instead of the builder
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
	case tensorfile.Detect(head):
		return errors.New("this is a saved model, not a matrix")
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
	case Table, Triplets, "":
		return p.delimited(sample, text)
	}
	return fmt.Errorf("unknown format %q; use mtx, npz, npy, idx, parquet, table, triplets, svmlight or dictionary", p.Format)
}

// recognise names the text formats that have a form of their own. The rest are delimited.
func (p *parser) recognise(sample []byte) Format {
	switch {
	case bannerPattern.Match(sample):
		return MatrixMarket
	case looksLikeSVMLight(sample):
		return SVMLight
	case !p.laidOut() && looksLikeDictionary(sample):
		return Dictionary
	}
	return ""
}

func (p *parser) note(format string, arguments ...any) {
	p.info.Notes = append(p.info.Notes, fmt.Sprintf(format, arguments...))
}

// skipped is the lines that were left out for one reason.
type skipped struct {
	message string // with a %s for the lines
	sheet.Tally
}

func (p *parser) skip(message string, line int) {
	at := slices.IndexFunc(p.skipped, func(s skipped) bool { return s.message == message })
	if at < 0 {
		at, p.skipped = len(p.skipped), append(p.skipped, skipped{message: message})
	}
	p.skipped[at].Add(line, 1)
}

func (p *parser) add(i, j int, value float64) {
	if p.Transpose {
		i, j = j, i
	}
	if p.onEntry != nil {
		p.onEntry(i, j, value)
		return
	}
	p.builder.Add(i, j, value)
}

func (p *parser) build() (*data.Matrix, error) {
	if p.Transpose {
		p.rows, p.columns = p.columns, p.rows
		p.rowLabels, p.columnLabels = p.columnLabels, p.rowLabels
		p.rowPlaces, p.columnPlaces = p.columnPlaces, p.rowPlaces
	}
	p.builder.Renumber(p.rowPlaces, p.columnPlaces)
	m, err := p.builder.Build(p.rows, p.columns)
	if err != nil {
		return nil, err
	}
	if repeats := p.builder.Repeats(); repeats > 0 {
		p.note("repeated cells %s (%d extra entries)", map[data.Merge]string{data.Sum: "were summed", data.Mean: "were averaged", data.Last: "kept their last value"}[cmp.Or(p.Repeats, data.Sum)], repeats)
	}
	out, err := m.WithLabels(p.rowLabels, p.columnLabels)
	if err == nil && p.MinCount > 0 && p.info.Format != Dictionary {
		whole := out
		out, err = whole.Filter(func(_, _ int, value float64) bool { return value >= p.MinCount })
		if err == nil && out.NonZeros() < whole.NonZeros() {
			p.info.Unfiltered = whole
		}
	}
	if err != nil {
		m.Close()
	}
	return out, err
}
