package textfile

import (
	"bytes"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
)

// ErrEncoding is the cause given for text that is not valid UTF-8.
var ErrEncoding error = wording.Error("this is not UTF-8 text; " +
	"if it is text, name its encoding with Options.Encoding, such as gbk, shift_jis, windows-1252 or utf-16le")

// CheckEncoding refuses a name that Decode would refuse.
func CheckEncoding(name string) error {
	_, err := Decode(nil, name)
	return err
}

// Decode returns the text as UTF-8 with \n line ends. A byte order mark overrules the encoding,
// and no encoding means UTF-8, whose bytes are passed on unchecked.
func Decode(r io.Reader, encoding string) (io.Reader, error) {
	var fallback transform.Transformer = transform.Nop
	if encoding != "" {
		known, err := htmlindex.Get(encoding)
		if err != nil {
			return nil, fmt.Errorf("unknown encoding %q; use a name such as utf-8, gbk, shift_jis, windows-1252 or utf-16le", encoding)
		}
		if known == simplifiedchinese.GBK { // what is saved under that name has the four-byte characters too
			known = simplifiedchinese.GB18030
		}
		if known != unicode.UTF8 {
			fallback = transform.Chain(known.NewDecoder(), decodedWhole{encoding: encoding})
		}
	}
	return &lineEnds{r: transform.NewReader(r, unicode.BOMOverride(fallback))}, nil
}

// decodedWhole refuses the mark that a decoder leaves for bytes that mean nothing to it.
type decodedWhole struct {
	transform.NopResetter
	encoding string
}

func (d decodedWhole) Transform(dst, src []byte, _ bool) (nDst, nSrc int, err error) {
	if bytes.ContainsRune(src, '\ufffd') {
		return 0, 0, fault.Mark(ErrEncoding, wording.Errorf("some bytes are not %s text; correct the file, or Options.Encoding", d.encoding))
	}
	n := min(len(dst), len(src))
	for n < len(src) && n > 0 && !utf8.RuneStart(src[n]) {
		n--
	}
	copy(dst, src[:n])
	if n < len(src) {
		err = transform.ErrShortDst
	}
	return n, n, err
}

// lineEnds turns \r\n and a bare \r into \n.
type lineEnds struct {
	r       io.Reader
	afterCR bool
}

// Read fills p if it can, so that a scanner's search of a long line is not repeated for each small piece.
func (l *lineEnds) Read(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = l.r.Read(p[n:])
		n += more
	}
	if !l.afterCR && bytes.IndexByte(p[:n], '\r') < 0 {
		return n, err
	}
	kept := 0
	for _, c := range p[:n] {
		skip := c == '\n' && l.afterCR
		l.afterCR = c == '\r'
		if l.afterCR {
			c = '\n'
		}
		if !skip {
			p[kept] = c
			kept++
		}
	}
	return kept, err
}

// Valid reports whether b is text: UTF-8 without the NUL bytes of UTF-16 or binary data.
func Valid(b []byte) bool { return utf8.Valid(b) && bytes.IndexByte(b, 0) < 0 }
