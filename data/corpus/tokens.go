package corpus

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
	"github.com/clipperhouse/uax29/v2/words"
	"golang.org/x/text/unicode/norm"

	"github.com/lowrank-go/lowrank/data/internal/lexicon"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
)

// Tokens names a way to cut text into tokens.
type Tokens string

// The ways. All but Whitespace normalise (NFKC), lower the case and drop punctuation.
const (
	Words      Tokens = "words" // segmented Chinese words stay whole
	Whitespace Tokens = "whitespace"
	Chars      Tokens = "chars"
	Jieba      Tokens = "jieba" // Words, with Chinese segmented
)

// Split returns the tokens of a text.
func (t Tokens) Split(text string) []string {
	if !slices.Contains(allTokens, t) {
		t = Words
	}
	tokens, _ := (&Options{Tokens: t}).Split(text) // only a user's dictionary can fail
	return tokens
}

var allTokens = []Tokens{"", Words, Whitespace, Chars, Jieba}

// Split returns the tokens that a corpus would have of the text, by Tokens, Dictionary and StopWords.
func (o *Options) Split(text string) (tokens []string, err error) {
	c, err := newCutter(o)
	if err != nil {
		return nil, err
	}
	c.each([]byte(text), func(token []byte) {
		if !c.stop[string(token)] {
			tokens = append(tokens, string(token))
		}
	})
	return tokens, nil
}

// cutter is a way to cut, made ready.
type cutter struct {
	way     Tokens
	segment func(string) []string
	stop    map[string]bool
}

var plainSegmenter = sync.OnceValues(func() (func(string) []string, error) { return lexicon.Segmenter() })

func newCutter(o *Options) (c cutter, err error) {
	c = cutter{way: o.Tokens, stop: map[string]bool{}}
	switch {
	case !slices.Contains(allTokens, o.Tokens):
		return c, fault.Settingf("unknown tokens %q; use words, whitespace, chars or jieba", o.Tokens)
	case o.Tokens != Jieba && o.Dictionary != nil:
		return c, fault.Settingf("Options.Dictionary needs Options.Tokens=jieba")
	case o.Dictionary != nil:
		c.segment, err = lexicon.Segmenter(strings.Split(string(fold([]byte(strings.Join(o.Dictionary, "\n")))), "\n")...)
	case o.Tokens == Jieba:
		c.segment, err = plainSegmenter()
	}
	for _, word := range o.StopWords {
		if o.Tokens != Whitespace {
			word = string(fold([]byte(word)))
		}
		c.stop[word] = true
	}
	return c, err
}

// each visits tokens that hold only until visit returns.
func (c cutter) each(text []byte, visit func(token []byte)) {
	for field := range bytes.FieldsSeq(text) {
		switch {
		case c.way == Whitespace, c.way != Chars && plain(field):
			visit(field)
		case c.way == Chars:
			for characters := graphemes.FromBytes(fold(field)); characters.Next(); {
				if wordLike(characters.Value()) {
					visit(characters.Value())
				}
			}
		case c.way == Jieba:
			eachWord(fold(field), func(run []byte) { c.eachSegment(run, visit) })
		default:
			eachWord(fold(field), visit)
		}
	}
}

func (c cutter) eachSegment(run []byte, visit func([]byte)) {
	if !bytes.ContainsFunc(run, func(c rune) bool { return unicode.Is(unicode.Han, c) }) {
		visit(run)
		return
	}
	for _, word := range c.segment(string(run)) {
		if wordLike([]byte(word)) {
			visit([]byte(word))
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
	folded := bytes.Map(func(c rune) rune {
		switch {
		case c == '’':
			return '\''
		case c == '\u00ad', c == '\ufeff', c == '\u2060', unicode.Is(unicode.Bidi_Control, c): // none is seen, or changes a word
			return -1
		}
		return unicode.ToLower(c)
	}, norm.NFKC.Bytes(field))
	if bytes.ContainsRune(folded, 'σ') { // Greek has one capital for two small sigmas, of which ς ends a word
		return finalSigma.ReplaceAll(folded, []byte("${1}ς$2"))
	}
	return folded
}

var finalSigma = regexp.MustCompile(`(\pL\pM*)σ([^\pL\pM]|$)`)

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
