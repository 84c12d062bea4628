package lexicon

import (
	"math"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-ego/gse/hmm"
)

// Segmenter cuts text into words as Jieba does: along the likeliest path through the dictionary, and by a
// hidden Markov model where that leaves a run of single characters. gse's own path treats Latin letters otherwise.
type Segmenter struct {
	builtIn *dictionary
	own     dictionary // a user's, in lower case
	guesses bool
}

var loadHMM = sync.OnceFunc(func() { hmm.LoadModel() })

// NewSegmenter takes the lines of a user dictionary: a word, and its frequency and tag if any.
// Without guesses, only words of the dictionaries have several Chinese characters.
func NewSegmenter(guesses bool, entries ...string) (*Segmenter, error) {
	builtIn, err := builtInDictionary()
	if err != nil {
		return nil, err
	}
	loadHMM()
	s := &Segmenter{builtIn: builtIn, own: dictionary{frequencies: map[string]float64{}}, guesses: guesses}
	for _, entry := range entries {
		word, frequency, err := userEntry(entry)
		if err != nil {
			return nil, err
		}
		if frequency < 0 {
			frequency = s.enough(word)
		}
		s.own.add(strings.ToLower(word), max(frequency, banned))
	}
	return s, nil
}

// InBlock reports whether Jieba looks for words across a character. Any other ends one.
func InBlock(c rune) bool {
	return c >= 0x4e00 && c <= 0x9fd5 || c < utf8.RuneSelf && (isAlphanumeric(byte(c)) || strings.ContainsRune("+#&._%-", c))
}

func isAlphanumeric(c byte) bool { return c-'0' <= 9 || (c|0x20)-'a' <= 25 }

// frequency looks a word up, as written and for a user's dictionary in lower case. It also reports whether any word starts so.
func (s *Segmenter) frequency(word, lower string) (frequency float64, starts bool) {
	own, startsOwn := s.own.frequencies[lower]
	if own > 0 {
		return own, true
	}
	frequency, starts = s.builtIn.frequencies[word]
	return frequency, starts || startsOwn
}

// enough returns a frequency at which a word is likelier than its parts.
func (s *Segmenter) enough(word string) float64 {
	total := s.builtIn.total + s.own.total
	frequency := total
	s.eachKnown(word, func(part string) {
		known, _ := s.frequency(part, strings.ToLower(part))
		frequency *= max(known, 1) / total
	})
	known, _ := s.frequency(word, strings.ToLower(word))
	return max(math.Floor(frequency)+1, known)
}

// route returns, for each byte that starts a character, the end of the word that starts the likeliest rest of the block.
func (s *Segmenter) route(block string) (ends []int) {
	lower := strings.ToLower(block)
	if len(lower) != len(block) {
		lower = block
	}
	logTotal := math.Log(s.builtIn.total + s.own.total)
	ends, chances := make([]int, len(block)), make([]float64, len(block)+1)
	for start := len(block); start > 0; {
		_, size := utf8.DecodeLastRuneInString(block[:start])
		start -= size
		found := false
		for end, more := start, true; more && end < len(block); {
			_, step := utf8.DecodeRuneInString(block[end:])
			end += step
			var frequency float64
			frequency, more = s.frequency(block[start:end], lower[start:end])
			if frequency <= banned {
				continue
			}
			if chance := math.Log(frequency) - logTotal + chances[end]; !found || chance >= chances[start] {
				ends[start], chances[start], found = end, chance, true
			}
		}
		if !found {
			ends[start], chances[start] = start+size, chances[start+size]-logTotal
		}
	}
	return ends
}

// eachKnown visits the words of the likeliest path, with single Latin letters and digits joined.
func (s *Segmenter) eachKnown(block string, visit func(word string)) {
	s.eachStep(block, visit, func(singles string) {
		for _, part := range latinOrOne.FindAllString(singles, -1) {
			visit(part)
		}
	})
}

// eachStep visits the longer words of the likeliest path, and the runs of single characters between them.
func (s *Segmenter) eachStep(block string, word, singles func(string)) {
	ends, from := s.route(block), 0
	for start := 0; start < len(block); start = ends[start] {
		if _, size := utf8.DecodeRuneInString(block[start:]); ends[start] == start+size {
			continue
		}
		if from < start {
			singles(block[from:start])
		}
		word(block[start:ends[start]])
		from = ends[start]
	}
	if from < len(block) {
		singles(block[from:])
	}
}

var (
	latinOrOne = regexp.MustCompile(`[a-zA-Z0-9]+|.`)
	latinOrHan = regexp.MustCompile(`[a-zA-Z0-9]+(?:\.\d+)?%?|\p{Han}{1,1000}`) // the model's work grows as the square of a run
)

// Each visits the words of a block, whose characters are all InBlock. It may pass over signs between them.
func (s *Segmenter) Each(block string, visit func(word string)) {
	if !s.guesses {
		s.eachKnown(block, visit)
		return
	}
	s.eachStep(block, visit, func(singles string) {
		if known, _ := s.frequency(singles, strings.ToLower(singles)); known > banned { // the path has turned that word down
			eachCharacter(singles, visit)
			return
		}
		for _, part := range latinOrHan.FindAllString(singles, -1) {
			if part[0] < utf8.RuneSelf {
				visit(part)
			} else {
				s.eachGuess(part, visit)
			}
		}
	})
}

func (s *Segmenter) eachGuess(run string, visit func(word string)) {
	for _, word := range hmm.Cut(run) {
		if s.own.frequencies[word] == banned {
			eachCharacter(word, visit)
		} else {
			visit(word)
		}
	}
}

func eachCharacter(text string, visit func(string)) {
	for character := range strings.SplitSeq(text, "") {
		visit(character)
	}
}
