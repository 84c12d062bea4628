package vectorfile

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"
)

var (
	// gloveLine is a word, which may hold blanks, and at least ten numbers.
	gloveLine = regexp.MustCompile(`^\S[^\t]*( -?\d+(\.\d+)?([eE][-+]?\d+)?){10,} ?\r?$`)
	// pastFloat32 is a number with more digits than a file of float32 has.
	pastFloat32 = regexp.MustCompile(` -?0*\.?0*[1-9](\.?\d){9}`)
)

// Detect reports whether a file that starts so holds word vectors: under word2vec's line of two sizes, or as
// GloVe's, with a word and ten or more fractions of float32 on each line and single blanks between.
func Detect(head []byte) bool {
	head = bytes.TrimPrefix(head, []byte("\ufeff"))
	if bytes.HasPrefix(head, []byte("\t")) { // a table's empty corner
		return false
	}
	if header := vectorHeader.FindSubmatch(head); header != nil {
		records := head[len(header[0]):]
		dimensions, _ := strconv.Atoi(string(header[2])) // too many digits give no match below
		line, _, _ := bytes.Cut(records, []byte("\n"))
		line = bytes.TrimSpace(line)
		binary := bytes.IndexByte(records, 0) >= 0 || !utf8.Valid(line)
		return binary && isBinary(records) ||
			dimensions > 1 && trailingNumbers(line) == dimensions && bytes.Contains(line, []byte("."))
	}
	lines := bytes.Split(head, []byte("\n"))
	word, _, _ := bytes.Cut(lines[0], []byte(" "))
	if _, err := strconv.ParseFloat(string(word), 64); err == nil || len(lines) < 2 || bytes.Count(lines[0], []byte(".")) < 10 {
		return false
	}
	hasOneWord := func(line []byte) bool { return trailingNumbers(bytes.TrimSpace(line)) == len(bytes.Fields(line))-1 }
	if !slices.ContainsFunc(lines[:len(lines)-1], hasOneWord) || pastFloat32.Match(lines[0]) {
		return false
	}
	for _, line := range lines[:len(lines)-1] {
		if !gloveLine.Match(line) {
			return false
		}
	}
	return true
}
