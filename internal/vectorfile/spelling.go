package vectorfile

import (
	"cmp"
	"strings"
)

const (
	pictures     = 0x2400 // Unicode's picture of the character c, up to the space, is pictures + c
	emptyPicture = "\u2422"
)

// Spelled returns the words without blanks or control characters, and as distinct as they were.
func Spelled(words []string) []string {
	blanks, uses := strings.NewReplacer(" ", "_", "\t", "_", "\n", "_", "\r", "_"), map[string]int{}
	out := make([]string, len(words))
	for i, word := range words {
		out[i] = cmp.Or(blanks.Replace(word), "_")
		uses[out[i]]++
	}
	for i, word := range words {
		if uses[out[i]] == 1 && strings.TrimSpace(word) != "" {
			word = out[i]
		}
		out[i] = cmp.Or(word, emptyPicture)
		if strings.ContainsFunc(word, func(c rune) bool { return c <= ' ' }) {
			out[i] = strings.Map(toPicture, word)
		}
	}
	return out
}

func toPicture(c rune) rune {
	if c <= ' ' {
		return c + pictures
	}
	return c
}

func isPicture(c rune) bool { return c >= pictures && c <= pictures+' ' }

func fromPicture(c rune) rune {
	if isPicture(c) {
		return c - pictures
	}
	return c
}

// unspelled undoes the pictures in a word.
func unspelled(word string) string {
	switch {
	case word == emptyPicture:
		return ""
	case strings.ContainsFunc(word, isPicture):
		return strings.Map(fromPicture, word)
	}
	return word
}
