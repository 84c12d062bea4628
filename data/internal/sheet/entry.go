package sheet

import (
	"regexp"
	"strconv"
)

const mostWordBytes = 96 // more is a sentence

var (
	countedWord = regexp.MustCompile(`^"?(.+?)"?[ \t,;]+"?(\d+(?:\.\d+)?)"?(?:[ \t,;]+"?[A-Za-z]*"?)?$`)
	bareWord    = regexp.MustCompile(`^"?([\pL\pN][\pL\pN+#&._%·-]*)"?(?:[ \t]+[a-z]{1,4}|[ \t,;]{2}[a-z]{1,4}|[,;]*)$`)
)

// DictionaryEntry reads a line in Jieba's form: a word, and its frequency and tag if any. No frequency is -1.
func DictionaryEntry(line string) (word string, frequency float64, ok bool) {
	if entry := countedWord.FindStringSubmatch(line); entry != nil {
		frequency, err := strconv.ParseFloat(entry[2], 64)
		return entry[1], frequency, err == nil
	}
	if entry := bareWord.FindStringSubmatch(line); entry != nil && len(entry[1]) <= mostWordBytes {
		return entry[1], -1, true
	}
	return "", 0, false
}
