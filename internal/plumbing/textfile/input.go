package textfile

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
)

// MaxLine is the most bytes in a line that is held whole.
const MaxLine = 256 << 20

// ErrLongLine is the cause given for a line past MaxLine.
var ErrLongLine = fmt.Errorf("a line is longer than the limit of %s", memory.Format(MaxLine))

// Input is a file's bytes, with any compression undone. Reading it fails once what the reader has
// kept of it threatens to fill the memory.
type Input struct {
	*bufio.Reader
	compressed bool
}

// Decompress undoes gzip, bzip2 or zstd, and passes anything else through.
func Decompress(r io.Reader) (*Input, error) {
	file := &guard{r: r, growth: memory.Watch()}
	buffered := bufio.NewReader(file)
	head, err := buffered.Peek(10)
	source := &guard{r: buffered, growth: file.growth, file: file}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case bytes.HasPrefix(head, []byte{0x1f, 0x8b}):
		if source.r, err = gzip.NewReader(bufio.NewReaderSize(buffered, bufferBytes)); err != nil {
			return nil, damaged(err)
		}
	case bytes.HasPrefix(head, []byte("BZh")) && bytes.HasSuffix(head, []byte("1AY&SY")):
		source.r = bzip2.NewReader(buffered)
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")):
		if source.r, err = zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1)); err != nil { // which starts no goroutine
			return nil, damaged(err)
		}
	default:
		return &Input{Reader: bufio.NewReaderSize(buffered, bufferBytes)}, nil
	}
	return &Input{bufio.NewReaderSize(source, bufferBytes), true}, nil
}

// Finish ends the reading, whose outcome is given. It reads compressed input on to its checksum:
// all of it after a success, and after a failure a little, in case damage was the cause.
func (in *Input) Finish(outcome error) error {
	const afterFailure = 64 << 20
	if !in.compressed {
		return outcome
	}
	if outcome == nil {
		_, err := io.Copy(io.Discard, in)
		return err
	}
	if _, err := io.CopyN(io.Discard, in, afterFailure); errors.Is(err, errDamaged) {
		return err
	}
	return outcome
}

var errDamaged = errors.New("the compressed file is damaged; copy or save it again")

func damaged(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	return fmt.Errorf("%w (%w)", errDamaged, err)
}

// guard keeps the first error, which a look ahead would otherwise swallow, and watches the memory.
type guard struct {
	r         io.Reader
	file      *guard // what r decompresses, or nil
	growth    memory.Growth
	unchecked int
	err       error
}

func (g *guard) Read(p []byte) (n int, err error) {
	const checkBytes = 1 << 20
	if g.err == nil && g.unchecked >= checkBytes {
		g.unchecked, g.err = 0, g.growth.Check()
	}
	if g.err != nil {
		return 0, g.err
	}
	if n, g.err = g.r.Read(p); g.err != nil && g.file != nil && !errors.Is(g.err, g.file.err) {
		g.err = damaged(g.err)
	}
	g.unchecked += n
	return n, g.err
}

// LimitLines passes text on until a line is longer than MaxLine.
func LimitLines(text io.Reader) io.Reader { return &lineLimit{r: text} }

type lineLimit struct {
	r      io.Reader
	length int // of the line so far
}

func (l *lineLimit) Read(p []byte) (int, error) {
	if l.length > MaxLine {
		return 0, ErrLongLine
	}
	n, err := l.r.Read(p[:min(len(p), MaxLine+1-l.length)])
	if end := bytes.LastIndexByte(p[:n], '\n'); end >= 0 {
		l.length = -end - 1
	}
	l.length += n
	return n, err
}

// AnyPlace returns a file's contents for reading at any place: the file itself if it is a plain one that
// starts with magic, and otherwise a copy in memory.
func AnyPlace(file, contents io.Reader, magic string) (io.ReaderAt, int64, error) {
	if f, ok := file.(*os.File); ok {
		head := make([]byte, len(magic))
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			if _, err := f.ReadAt(head, 0); err == nil && string(head) == magic {
				return f, info.Size(), nil
			}
		}
	}
	whole, err := io.ReadAll(contents)
	return bytes.NewReader(whole), int64(len(whole)), err
}

// Extension is that of a file's name in lower case, before any that says how it is compressed.
func Extension(path string) string {
	path = strings.ToLower(path)
	if extension := filepath.Ext(path); slices.Contains([]string{".gz", ".bz2", ".zst"}, extension) {
		path = strings.TrimSuffix(path, extension)
	}
	return filepath.Ext(path)
}
