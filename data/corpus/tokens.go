package corpus

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
	"github.com/clipperhouse/uax29/v2/words"
	"golang.org/x/text/unicode/norm"
)

// Tokens names a way to cut text into tokens.
type Tokens string

// The ways. Words and Chars normalise (NFKC), lower the case and drop punctuation.
const (
	Words      Tokens = "words" // segmented Chinese words stay whole
	Whitespace Tokens = "whitespace"
	Chars      Tokens = "chars"
)

// Split returns the tokens of a text.
func (t Tokens) Split(text string) []string {
	var tokens []string
	t.each([]byte(text), func(token []byte) { tokens = append(tokens, string(token)) })
	return tokens
}

// each visits tokens that hold only until visit returns.
func (t Tokens) each(text []byte, visit func(token []byte)) {
	for field := range bytes.FieldsSeq(text) {
		switch {
		case t == Whitespace, t != Chars && plain(field):
			visit(field)
		case t == Chars:
			for characters := graphemes.FromBytes(fold(field)); characters.Next(); {
				if wordLike(characters.Value()) {
					visit(characters.Value())
				}
			}
		default:
			eachWord(fold(field), visit)
		}
	}
}

func plain(field []byte) bool {
	for _, c := range field {
		if c-'a' > 25 && c-'0' > 9 {
			return false
		}
	}
	return true
}

func fold(field []byte) []byte {
	return bytes.Map(func(c rune) rune {
		switch c {
		case '’':
			return '\''
		case '\u00ad', '\ufeff': // a soft hyphen, or the mark of a file that was appended
			return -1
		}
		return unicode.ToLower(c)
	}, norm.NFKC.Bytes(field))
}

func wordLike(segment []byte) bool {
	return bytes.ContainsFunc(segment, func(c rune) bool { return unicode.IsLetter(c) || unicode.IsNumber(c) })
}

// eachWord joins segments that touch, because Unicode's rules cut Chinese into single characters.
func eachWord(text []byte, visit func([]byte)) {
	start := -1
	for segments := words.FromBytes(text); segments.Next(); {
		switch isWord := wordLike(segments.Value()); {
		case isWord && start < 0:
			start = segments.Start()
		case !isWord && start >= 0:
			visit(text[start:segments.Start()])
			start = -1
		}
	}
	if start >= 0 {
		visit(text[start:])
	}
}

// unsegmented reports whether a token looks like a run of words in a script without spaces.
func unsegmented(token string) bool {
	first, _ := utf8.DecodeRuneInString(token)
	return first > 0xe00 && utf8.RuneCountInString(token) > 4 &&
		unicode.In(first, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}
