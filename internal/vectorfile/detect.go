package vectorfile

import (
	"bytes"
	"regexp"
	"strconv"
	"unicode/utf8"
)

// gloveLine is a word and at least ten fractions.
var gloveLine = regexp.MustCompile(`^\S+( -?\d+(\.\d+)?([eE][-+]?\d+)?){10,} ?\r?$`)

// Detect reports whether a file that starts so holds word vectors: under word2vec's line of two sizes, or as
// GloVe's, with a word and ten or more numbers on each line and single blanks between.
func Detect(head []byte) bool {
	head = bytes.TrimPrefix(head, []byte("\ufeff"))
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
	for _, line := range lines[:len(lines)-1] {
		if !gloveLine.Match(line) {
			return false
		}
	}
	return true
}
