package corpus

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/data/internal/sheet"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/plumbing/raw"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
)

const (
	stopWord   = -1 // its number
	startRunes = 80
	headBytes  = 1 << 18 // by which a file is judged
)

var errBinary = errors.New("the file is not text")

// reader numbers words as they appear, and appends the numbers to the corpus's file.
type reader struct {
	*Corpus
	cutter
	looks
	numbers map[string]int32
	pending []int32
	open    bool   // whether the current document has had a token
	start   []rune // its first characters
}

func newReader(o Options) (r *reader, err error) {
	switch {
	case !slices.Contains([]Unit{"", PerLine, PerParagraph, PerFile}, o.Document):
		return nil, fault.Settingf("unknown document %q; use line, paragraph or file", o.Document)
	case o.TextColumn != "" && o.Document != "":
		return nil, fault.Settingf("Options.Document does not apply with Options.TextColumn, which makes each row a document")
	case o.TextColumn == "" && (o.IDColumn != "" || o.Header != ""):
		return nil, fault.Settingf("Options.IDColumn and Options.Header need Options.TextColumn")
	}
	r = &reader{Corpus: &Corpus{options: o}, numbers: map[string]int32{}}
	r.cutter, err = newCutter(&o)
	for word := range r.stop {
		r.numbers[word] = stopWord
	}
	return r, err
}

func (r *reader) note(format string, arguments ...any) {
	r.Notes = append(r.Notes, wording.Sprintf(format, arguments...))
}

// pieces splits at line ends and, in a long line, after a blank, so that no line is held whole.
func pieces(text []byte, atEOF bool) (advance int, piece []byte, err error) {
	end := bytes.IndexByte(text, '\n') + 1
	if end == 0 && atEOF {
		end = len(text)
	} else if end == 0 {
		end = bytes.LastIndexAny(text, " \t") + 1
	}
	if end == 0 {
		return 0, nil, nil
	}
	return end, text[:end], nil
}

func (r *reader) read(ctx context.Context, file io.Reader) error {
	plain, err := textfile.Decompress(file)
	if err != nil {
		return err
	}
	head, _ := plain.Peek(16) // a shorter file is judged by what it has
	switch err := textfile.RefuseForeign(head); {
	case err != nil:
		return fault.Mark(errBinary, err)
	case sheet.IsParquet(head):
		return r.readParquet(ctx, file, plain)
	}
	decoded, err := textfile.Decode(plain, r.options.Encoding)
	if err != nil {
		return err
	}
	text := bufio.NewReaderSize(decoded, headBytes)
	if head, err = text.Peek(text.Size()); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if nul := bytes.IndexByte(head, 0); nul >= 0 {
		return fault.Mark(errBinary, fmt.Errorf("line %d: %w", 1+bytes.Count(head[:nul], []byte("\n")), textfile.ErrEncoding))
	}
	if r.options.TextColumn != "" {
		return r.readRows(ctx, head, textfile.LimitLines(text))
	}
	r.lookAt(r.names[len(r.names)-1], head)
	return r.readPlain(ctx, text)
}

func (r *reader) readPlain(ctx context.Context, text io.Reader) error {
	scanner, unit := bufio.NewScanner(text), cmp.Or(r.options.Document, PerLine)
	scanner.Buffer(make([]byte, 1<<16), textfile.MaxLine)
	scanner.Split(pieces)
	line, first, blank := int32(1), int32(1), true
	for scanner.Scan() && scanner.Err() == nil {
		piece := scanner.Bytes()
		if err := r.feed(ctx, piece); err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
		blank = blank && len(bytes.TrimSpace(piece)) == 0
		if piece[len(piece)-1] != '\n' {
			continue
		}
		line++
		if unit == PerLine || unit == PerParagraph && blank {
			r.endDocument(first)
			first = line
		}
		blank = true
	}
	if unit == PerFile {
		first = 0
	}
	r.endDocument(first)
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d runs on without a blank for more than the limit of %s", line, memory.Format(textfile.MaxLine))
	}
	return scanner.Err()
}

// feed adds text to the current document.
func (r *reader) feed(ctx context.Context, text []byte) error {
	if !textfile.Valid(text) {
		return textfile.ErrEncoding
	}
	r.each(text, r.add)
	for field := range bytes.FieldsSeq(text) {
		if !r.options.KeepStarts || len(r.start) > startRunes {
			break
		}
		if wordLike(field) { // not the rules under headings
			r.start = append(append(r.start, bytes.Runes(field[:min(len(field), 4*startRunes+8)])...), ' ')
		}
	}
	if len(r.pending) >= bufferIDs {
		return cmp.Or(r.flush(), ctx.Err())
	}
	return nil
}

func (r *reader) add(token []byte) {
	id, known := r.numbers[string(token)]
	if !known {
		id, r.Words, r.Counts = int32(len(r.Words)), append(r.Words, string(token)), append(r.Counts, 0)
		r.numbers[r.Words[id]] = id
	}
	r.open = true
	if id != stopWord {
		r.Counts[id]++
		r.Tokens++
		r.pending = append(r.pending, id)
	}
}

func (r *reader) endDocument(line int32) {
	if r.open {
		r.pending, r.open = append(r.pending, EndOfDocument), false
		r.documents = append(r.documents, document{int32(len(r.names) - 1), line})
		if r.options.KeepStarts {
			r.Starts = append(r.Starts, strings.TrimSpace(string(r.start[:min(len(r.start), startRunes)])))
		}
	}
	r.start = r.start[:0]
}

func (r *reader) flush() error {
	err := r.file.Store(raw.Bytes(r.pending), 4*r.length)
	r.length, r.pending = r.length+int64(len(r.pending)), r.pending[:0]
	if r.options.OnRead != nil {
		r.options.OnRead(r.Tokens)
	}
	return err
}
