package format

import (
	"cmp"

	"github.com/lowrank-go/lowrank/data"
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
	Vectors      Format = "vectors"  // word2vec's or GloVe's, a row for each word
	Lists        Format = "lists"    // a row's label and then its columns' labels, each of which counts as 1
	Pictures     Format = "pictures" // PNG or JPEG files of one size, a row each; ReadShards reads them
	SVMLight     Format = "svmlight"
	JSONLines    Format = "jsonl" // a list of numbers in each record
	Safetensors  Format = "safetensors"
	Dictionary   Format = "dictionary" // word, frequency: first character by second, for two-character words
)

// Formats lists them all.
func Formats() []Format {
	return []Format{MatrixMarket, NPZ, NPY, IDX, Parquet, Table, Triplets, Lists, SVMLight, Vectors, JSONLines, Safetensors, Dictionary, Pictures}
}

// namesCells reports whether a file of the format names the row and the column of each entry.
func (f Format) namesCells() bool { return f == Triplets || f == Lists }

// Choice answers a question about a file's layout.
type Choice string

// The answers. The empty Choice leaves it to the file.
const (
	Yes Choice = "yes"
	No  Choice = "no"
)

// Blanks says what a cell is that is empty, NA or NaN, or has a code of Options.Missing.
type Blanks string

// By default such a cell is unknown. But a table of counts in which a third or more are so is ambiguous.
const (
	Unknown      Blanks = "unknown"
	Zero         Blanks = "zero"
	ZeroInCounts Blanks = "zero in counts" // in such a table, and unknown in any other
)

// Flatten makes a matrix of an array of A x B x C.
type Flatten string

// By default such an array holds pictures, but one with a negative cell is ambiguous.
const (
	AsPictures Flatten = "pictures" // A rows of B·C
	AsRows     Flatten = "rows"     // A·B rows of C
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
	// Missing lists further codes for an unknown cell, as in "-999,refused".
	Missing string
	Blanks  Blanks
	// Repeats says what several entries of one cell become: by default their sum, the last of ratings, or with Partial their mean.
	Repeats data.Merge
	// Symmetric says whether the file has each pair of a symmetric matrix once, so that it is mirrored.
	Symmetric Choice
	// Like is how a model's training rows were read. It fills in what the other options leave open.
	Like *data.Reading

	// Array names one array of an .npz or safetensors file, or one column or field of lists.
	Array string
	// Flatten says what an array of three dimensions holds.
	Flatten Flatten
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
	Columns string
	// In the same way, Drop names columns of a table to leave out, and Keep those to use although they look like ids or times.
	// Each of the Categories becomes a column of 0 and 1 for each of its values, labelled as in "sex=MALE".
	Drop, Keep, Categories string
	// ClassColumn names one more column to leave out of a table, or an array of an .npz file, whose cells become Info.Classes.
	ClassColumn string
	// Strict takes no line for a title, comment or footnote, and no row or column for a total.
	Strict bool
}

// merge is Repeats, or its default.
func (o Options) merge() data.Merge {
	if o.Partial {
		return cmp.Or(o.Repeats, data.Mean)
	}
	return cmp.Or(o.Repeats, data.Sum)
}

// laidOut reports whether any option speaks of a table or triplets.
func (o Options) laidOut() bool {
	return o.Delimiter != "" || o.Decimal != 0 || o.Header != "" || o.Quotes != "" || o.Columns != "" || o.forTable() || o.Strict
}

// forTable reports whether any option speaks of a table alone.
func (o Options) forTable() bool {
	return o.RowLabels != "" || o.Drop != "" || o.Keep != "" || o.Categories != "" || o.ClassColumn != ""
}

// Info says how a file was read.
type Info struct {
	Format Format
	// Notes tell of each guess, and of anything that was skipped or merged.
	Notes []string
	// Picture is the height and width of each row, if the rows are pictures.
	Picture [2]int
	// Classes has the cell of each row in Options.ClassColumn.
	Classes []string
	// RareWords are a dictionary's two-character words below MinCount.
	RareWords []string
	// Unfiltered is the matrix with the entries that MinCount dropped, or nil if it dropped none. A dictionary has none.
	Unfiltered *data.Matrix

	frame     *frame
	parquet   bool
	hasArrays bool       // whether Options.Array has a meaning
	repeats   data.Merge // as the file has settled it
}
