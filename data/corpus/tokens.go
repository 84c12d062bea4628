package corpus

import (
	"bytes"
	"regexp"
	"slices"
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
	Jieba      Tokens = "jieba" // as Python's jieba cuts Chinese, and the Latin letters and digits in it
	// JiebaKnown is Jieba without its guesses at names and other words that its dictionary lacks.
	JiebaKnown Tokens = "jieba-known"
)

var allTokens = []Tokens{"", Words, Whitespace, Chars, Jieba, JiebaKnown}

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
	way       Tokens
	segmenter *lexicon.Segmenter // for Chinese
	stop      map[string]bool
}

func newCutter(o *Options) (c cutter, err error) {
	c = cutter{way: o.Tokens, stop: map[string]bool{}}
	switch {
	case !slices.Contains(allTokens, o.Tokens):
		return c, fault.Settingf("unknown tokens %q; use words, whitespace, chars, jieba or jieba-known", o.Tokens)
	case o.Tokens == Jieba || o.Tokens == JiebaKnown:
		entries := make([]string, len(o.Dictionary))
		for i, entry := range o.Dictionary {
			entries[i] = string(normalizeWords([]byte(entry)))
		}
		c.segmenter, err = lexicon.NewSegmenter(o.Tokens == Jieba, entries...)
	case o.Dictionary != nil:
		return c, fault.Settingf("Options.Dictionary needs Options.Tokens=jieba")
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
		case c.segmenter != nil:
			c.eachSegment(normalizeWords(field), visit)
		case c.way == Whitespace, c.way != Chars && plain(field):
			visit(field)
		case c.way == Chars:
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

// eachSegment cuts a field in the letter case that it has, since the dictionary knows A股 and not the end of Tesla股价.
// A word with letters of another alphabet stays whole, where jieba would spell it out.
func (c cutter) eachSegment(field []byte, visit func([]byte)) {
	for len(field) > 0 {
		first, size := utf8.DecodeRune(field)
		end, foreign := runLength(field, lexicon.InBlock), runLength(field, isAlphabetic)
		switch {
		case bytes.ContainsFunc(field[:foreign], func(c rune) bool { return c >= utf8.RuneSelf }):
			end = foreign
			eachWord(lower(field[:end]), visit)
		case end > 0:
			end = beforeForeignWord(field, end)
			c.segmenter.Each(string(field[:end]), func(word string) {
				if token := bytes.ToLower([]byte(word)); wordLike(token) {
					visit(token)
				}
			})
		default:
			end = size
			if unicode.IsLetter(first) || unicode.IsNumber(first) {
				visit(field[:end])
			}
		}
		field = field[end:]
	}
}

func isAlphabetic(c rune) bool {
	return (unicode.IsLetter(c) || unicode.IsMark(c)) && !unicode.Is(unicode.Han, c)
}

// runLength is the number of first bytes whose characters pass the test.
func runLength(text []byte, is func(rune) bool) int {
	return len(text) - len(bytes.TrimLeftFunc(text, is))
}

// beforeForeignWord moves the end of a block back over any letters that start a word such as café.
func beforeForeignWord(field []byte, end int) int {
	if next, _ := utf8.DecodeRune(field[end:]); !isAlphabetic(next) {
		return end
	}
	return len(bytes.TrimRightFunc(field[:end], isAlphabetic))
}

func plain(field []byte) bool {
	for _, c := range field {
		if c-'a' > 25 && c-'0' > 9 {
			return false
		}
	}
	return true
}

func fold(field []byte) []byte { return lower(normalize(field)) }

// normalizeWords leaves signs such as ℃ and ½ whole, as jieba does. The radicals that PDF files have for characters are no signs.
func normalizeWords(field []byte) (normal []byte) {
	isSign := func(c rune) bool { return unicode.In(c, unicode.So, unicode.No) && !unicode.Is(unicode.Radical, c) }
	for {
		at := bytes.IndexFunc(field, isSign)
		if at < 0 {
			return append(normal, normalize(field)...)
		}
		_, size := utf8.DecodeRune(field[at:])
		normal, field = append(append(normal, normalize(field[:at])...), field[at:at+size]...), field[at+size:]
	}
}

func normalize(field []byte) []byte {
	return bytes.Map(func(c rune) rune {
		switch {
		case c == '’':
			return '\''
		case c == '\u00ad', c == '\ufeff', c == '\u2060', unicode.Is(unicode.Bidi_Control, c): // none is seen, or changes a word
			return -1
		}
		return c
	}, norm.NFKC.Bytes(field))
}

func lower(field []byte) []byte {
	folded := bytes.ToLower(field)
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
