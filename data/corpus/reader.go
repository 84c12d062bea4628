package corpus

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/plumbing/raw"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

// reader numbers words as they appear, and appends the numbers to the corpus's file.
type reader struct {
	*Corpus
	options Options
	numbers map[string]int32
	pending []int32
	open    bool // whether the current line has had a token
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
	text, err := textfile.Decode(plain, r.options.Encoding)
	if err != nil {
		return err
	}
	scanner, line := bufio.NewScanner(text), int32(1)
	scanner.Buffer(make([]byte, 1<<16), textfile.MaxLine)
	scanner.Split(pieces)
	for scanner.Scan() && scanner.Err() == nil {
		piece := scanner.Bytes()
		if !textfile.Valid(piece) {
			return fmt.Errorf("line %d: %w", line, textfile.ErrEncoding)
		}
		r.options.Tokens.each(piece, r.add)
		if piece[len(piece)-1] == '\n' {
			r.endLine(line)
			line++
		}
		if len(r.pending) >= bufferIDs {
			if err := cmp.Or(r.flush(), ctx.Err()); err != nil {
				return err
			}
		}
	}
	r.endLine(line)
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d runs on without a blank for more than the limit of %s", line, memory.Format(textfile.MaxLine))
	}
	return scanner.Err()
}

func (r *reader) add(token []byte) {
	id, known := r.numbers[string(token)]
	if !known {
		id, r.Words, r.Counts = int32(len(r.Words)), append(r.Words, string(token)), append(r.Counts, 0)
		r.numbers[r.Words[id]] = id
	}
	r.Counts[id]++
	r.Tokens++
	r.pending, r.open = append(r.pending, id), true
}

func (r *reader) endLine(line int32) {
	if r.open {
		r.pending, r.open = append(r.pending, EndOfDocument), false
		r.documents = append(r.documents, document{int32(len(r.names) - 1), line})
	}
}

func (r *reader) flush() error {
	err := r.file.Store(raw.Bytes(r.pending), 4*r.length)
	r.length, r.pending = r.length+int64(len(r.pending)), r.pending[:0]
	if r.options.OnRead != nil {
		r.options.OnRead(r.Tokens)
	}
	return err
}
