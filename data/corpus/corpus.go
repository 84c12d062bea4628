package corpus

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/raw"
	"github.com/lowrank-go/lowrank/internal/plumbing/scratch"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
)

// EndOfDocument follows the word numbers of each document.
const EndOfDocument = -1

const bufferIDs = 1 << 16

// Unit says what a document is.
type Unit string

// The units. Paragraphs are parted by empty lines.
const (
	PerLine      Unit = "line"
	PerParagraph Unit = "paragraph"
	PerFile      Unit = "file"
)

// Options tune reading. The zero value keeps every word.
type Options struct {
	Tokens   Tokens // default Words
	Encoding string // default UTF-8, or UTF-16 after a byte order mark
	// MinCount and MaxVocabulary drop the rarer words, before any window is taken.
	MinCount, MaxVocabulary int
	// OnRead, if not nil, is told now and then how many tokens have been read.
	OnRead func(tokens int64)

	Document Unit // default PerLine, with a note if the text does not look so
	// TextColumn makes each row of CSV, TSV, JSON Lines or Parquet a document, of the columns that it
	// lists, as in "title,text" or "2,3". IDColumn names the one that labels it.
	TextColumn, IDColumn string
	// Header says whether a CSV or TSV file has one. By default it does if a column is given by name.
	Header format.Choice
	// Include keeps only those files of a folder whose name, or path below it, matches one of these globs.
	Include []string

	StopWords  []string // are left out, before any window is taken
	Dictionary []string // for Jieba: lines with a word, and its frequency if any
	// KeepStarts fills Corpus.Starts.
	KeepStarts bool
}

// Corpus is text as word numbers, kept in a temporary file until Close.
type Corpus struct {
	// Words are in order of falling count, and of first appearance among equals. A word's number is its place here.
	Words  []string
	Counts []int64
	// Tokens counts the words of the text that were kept.
	Tokens int64
	// Notes tell of anything that looks amiss.
	Notes []string
	// Starts has the first characters of each document, if Options.KeepStarts was set.
	Starts []string

	options   Options
	ids       []string // of the documents, if a column gave them
	file      *scratch.File
	length    int64
	names     []string
	documents []document
}

// document is where one starts. A whole file has line 0.
type document struct{ file, line int32 }

// Read reads files, folders of files, or standard input for "-". Files may be compressed with gzip
// or bzip2. A document may have any length. Nil options mean the zero value.
func Read(ctx context.Context, paths []string, options *Options) (*Corpus, error) {
	return build(options, func(r *reader) error { return r.readAll(ctx, paths) })
}

// Parse is Read for one stream.
func Parse(ctx context.Context, text io.Reader, options *Options) (*Corpus, error) {
	return build(options, func(r *reader) error {
		r.names = []string{"text"}
		return textfile.Explain(r.read(ctx, text))
	})
}

// build makes a corpus of what feed gives to the reader.
func build(options *Options, feed func(*reader) error) (_ *Corpus, err error) {
	r, err := newReader(*cmp.Or(options, &Options{}))
	if err != nil {
		return nil, err
	}
	if r.file, err = scratch.New(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			r.Close()
		}
	}()
	if err := feed(r); err != nil {
		return nil, err
	}
	if err := r.flush(); err != nil {
		return nil, err
	}
	if err := r.advise(); err != nil {
		return nil, err
	}
	if len(r.Words) == 0 {
		return nil, errors.New(strings.Join(append([]string{"the text has no words"}, r.Notes...), "; "))
	}
	return r.Corpus, r.keepFrequent(r.options)
}

// keepFrequent renumbers the words by count, and rewrites the file in place without the rare ones.
func (c *Corpus) keepFrequent(o Options) error {
	order := indices.Descending(c.Counts)
	words, counts := c.Words, c.Counts
	c.Words, c.Counts, c.Tokens = nil, nil, 0
	kept := make([]int32, len(words)) // the new number plus one
	for _, id := range order {
		if counts[id] < int64(o.MinCount) || o.MaxVocabulary > 0 && len(c.Words) == o.MaxVocabulary {
			break
		}
		c.Words, c.Counts, c.Tokens = append(c.Words, words[id]), append(c.Counts, counts[id]), c.Tokens+counts[id]
		kept[id] = int32(len(c.Words))
	}
	if len(c.Words) == 0 {
		return errors.New(strings.Join(append([]string{wording.Sprintf("no word occurs %d times; lower Options.MinCount", o.MinCount)}, c.Notes...), "; "))
	}
	var written int64
	err := c.eachBuffer(func(ids []int32) error {
		out := ids[:0]
		for _, id := range ids {
			if id == EndOfDocument {
				out = append(out, id)
			} else if kept[id] > 0 {
				out = append(out, kept[id]-1)
			}
		}
		written += int64(len(out))
		return c.file.Store(raw.Bytes(out), 4*(written-int64(len(out))))
	})
	c.length = written
	return err
}

// Options returns those that the text was read with.
func (c *Corpus) Options() Options { return c.options }

// Documents counts them. A line or a paragraph without a token is none.
func (c *Corpus) Documents() int { return len(c.documents) }

// Len is the length of the stream of word numbers, with an EndOfDocument for each document.
func (c *Corpus) Len() int64 { return c.length }

// ReadAt fills the buffer from that place in the stream, or as far as the stream goes, and returns
// the part filled. It is safe for concurrent use.
func (c *Corpus) ReadAt(buffer []int32, offset int64) ([]int32, error) {
	ids := buffer[:max(0, min(int64(len(buffer)), c.length-offset))]
	return ids, c.file.Load(raw.Bytes(ids), 4*offset)
}

func (c *Corpus) eachBuffer(visit func(ids []int32) error) error {
	buffer := make([]int32, bufferIDs)
	for offset := int64(0); offset < c.length; offset += bufferIDs {
		ids, err := c.ReadAt(buffer, offset)
		if err == nil {
			err = visit(ids)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Close removes the temporary file.
func (c *Corpus) Close() { c.file.Close() }
