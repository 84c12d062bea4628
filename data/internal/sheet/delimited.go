package sheet

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
)

// Blanks is the delimiter that stands for any run of spaces and tabs.
const Blanks = " "

// Quoting says what a quote mark at the start of a cell means.
type Quoting string

// The meanings. Under the empty Quoting it encloses the cell, unless that would swallow rows.
const (
	Enclosing Quoting = "yes"
	Literal   Quoting = "no"
)

// Splitter cuts text into records. encoding/csv cannot serve: when strict it refuses 12" and when
// lazy it joins all the lines between two such marks.
type Splitter struct {
	Delimiter string
	Quoting   Quoting
	OneLine   bool // no cell goes on past the end of its line
	// Blank has texts that stand for an empty cell, in any letter case.
	Blank      []string
	KeepsEmpty bool // records with only empty cells are visited too
	// OnRecord, if not nil, sees every record before its cells are trimmed or made blank.
	OnRecord func(Record)
	// Joined counts the lines that went on with a quoted cell. Strays counts those whose opening quote mark was taken for text.
	Joined, Strays Tally

	lines *bufio.Scanner
	ahead []string // lines that were looked at, and are still to be read
	width int      // of the last record
}

// Each visits the records that are not empty, with trimmed cells that hold until visit returns.
func (s *Splitter) Each(text io.Reader, visit func(Record) error) error {
	s.lines = bufio.NewScanner(text)
	s.lines.Buffer(make([]byte, 1<<16), math.MaxInt)
	var cells []string
	for number := 1; s.peek(0); {
		var used int
		cells, used = s.record(cells[:0], number)
		r := Record{number, cells}
		for _, line := range s.ahead[:used] {
			if !utf8.ValidString(line) {
				return fmt.Errorf("line %d: %w", number, textfile.ErrEncoding)
			}
			number++
		}
		if used == len(s.ahead) {
			s.ahead = s.ahead[:0]
		} else {
			s.ahead = s.ahead[used:]
		}
		if s.OnRecord != nil {
			s.OnRecord(r)
		}
		s.tidy(cells)
		if r.Filled() > 0 {
			s.width = len(cells)
		} else if !s.KeepsEmpty {
			continue
		}
		if err := visit(r); err != nil {
			return fmt.Errorf("line %d: %w", r.Line, err)
		}
	}
	return s.lines.Err()
}

func (s *Splitter) tidy(cells []string) {
	for i, cell := range cells {
		if isTidy := cell == "" || visibleASCII(cell[0]) && visibleASCII(cell[len(cell)-1]); !isTidy {
			cells[i] = strings.Trim(strings.TrimSpace(cell), "\x1a\ufeff")
		}
		for _, blank := range s.Blank {
			if strings.EqualFold(cells[i], blank) {
				cells[i] = ""
			}
		}
	}
}

func visibleASCII(c byte) bool { return c > ' ' && c <= '~' }

// peek reports whether there is a line i, counted from the next to be read.
func (s *Splitter) peek(i int) bool {
	if i == len(s.ahead) && s.lines.Scan() && s.lines.Err() == nil {
		s.ahead = append(s.ahead, s.lines.Text())
	}
	return i < len(s.ahead)
}

// record cuts the next record, and says how many lines it has.
func (s *Splitter) record(cells []string, number int) (_ []string, lines int) {
	cells, open := s.cut(cells, s.ahead[0])
	if s.marksSwallowDelimiter(len(cells)) {
		s.Strays.Add(number, 1)
		return strings.Split(s.ahead[0], s.Delimiter), 1
	}
	if !open || s.OneLine {
		return cells, 1
	}
	joined, lines := s.join(cells)
	if lines == 0 {
		s.Strays.Add(number, 1)
		return cells, 1
	}
	s.Joined.Add(number+1, lines-1)
	return joined, lines
}

// marksSwallowDelimiter reports whether the next line has too few cells, and just enough if its quote marks are text.
func (s *Splitter) marksSwallowDelimiter(cells int) bool {
	mayGuess := s.Quoting == "" && s.Delimiter != Blanks
	tooFew := cells > 1 && cells < s.width
	return mayGuess && tooFew && strings.Count(s.ahead[0], s.Delimiter) == s.width-1
}

// join cuts the record whose first line has those cells, the last of them open. It has no lines if nothing closes that cell.
func (s *Splitter) join(first []string) (cells []string, lines int) {
	const mostBytes = 16 << 20
	for last, size := 1, 0; size < mostBytes && s.peek(last); last++ {
		line := s.ahead[last]
		size += len(line) + 1
		if hasSingleMark := strings.Contains(strings.ReplaceAll(line, `""`, ""), `"`); !hasSingleMark {
			continue
		}
		if end, strays := s.closing(line); end < 0 || strays > 0 {
			break
		}
		if _, opensAnother := s.cut(nil, `"`+line); opensAnother {
			continue
		}
		joined, _ := s.cut(nil, strings.Join(s.ahead[:last+1], "\n"))
		closer, _ := s.cut(nil, line)
		if s.Quoting == "" && s.twoRows(first, closer, len(joined)) {
			break
		}
		return joined, last + 1
	}
	return nil, 0
}

// twoRows reports whether the lines at the ends of a quoted cell are each a whole row by themselves.
func (s *Splitter) twoRows(first, last []string, joined int) bool {
	equallyWide := len(first) > 1 && len(first) == len(last)
	asWideAsARow := len(first) == s.width || len(first) >= joined
	bothOrNeitherHaveNumbers := slices.ContainsFunc(first, looksNumeric) == slices.ContainsFunc(last, looksNumeric)
	return equallyWide && asWideAsARow && bothOrNeitherHaveNumbers
}

func looksNumeric(cell string) bool {
	return cell != "" && strings.Trim(cell, "0123456789.,+-eE ") == ""
}

func (s *Splitter) index(text string) int {
	if s.Delimiter == Blanks {
		return strings.IndexAny(text, " \t")
	}
	return strings.Index(text, s.Delimiter)
}

// cut appends the cells of the text. One whose quote is not closed is taken as it stands, and reported as open.
func (s *Splitter) cut(cells []string, text string) (_ []string, open bool) {
	quotes := s.Quoting != Literal && strings.Contains(text, `"`) && utf8.RuneCountInString(s.Delimiter) == 1
	for more := true; more; {
		if s.Delimiter == Blanks {
			text = strings.TrimLeft(text, " \t")
			if text == "" {
				break
			}
		}
		cell, enclosed := "", false
		if quotes {
			if inside, found := strings.CutPrefix(strings.TrimLeft(text, " \ufeff"), `"`); found {
				end, strays := s.closing(inside)
				enclosed = end >= 0
				if enclosed {
					cell, text = strings.ReplaceAll(inside[:end], `""`, `"`), inside[end+1:]
				}
				open = open || !enclosed && strays == 0
			}
		}
		end := s.index(text)
		more = end >= 0
		if !more {
			end = len(text)
		}
		if !enclosed {
			cell = text[:end]
		}
		cells, text = append(cells, cell), text[min(end+len(s.Delimiter), len(text)):]
	}
	return cells, open
}

// closing finds the quote mark that ends a cell, or -1, and counts the single marks before it.
// Those may stand within a cell, as in "a "b" c", but not where they hide the start of another.
func (s *Splitter) closing(text string) (end, strays int) {
	for end = 0; ; end++ {
		next := strings.IndexByte(text[end:], '"')
		if next < 0 {
			return -1, strays
		}
		end += next
		after, withinStrays := text[end+1:], strays%2 == 1
		doubled := strings.HasPrefix(after, `"`) && !(withinStrays && s.atEnd(after[1:]))
		switch {
		case doubled:
			end++
		case !s.atEnd(after):
			strays++
		case strays > 0 && s.hidesCell(text, end, withinStrays):
			return -1, strays
		default:
			return end, strays
		}
	}
}

// hidesCell reports whether the stray marks before the end of a cell suggest that it is really several.
func (s *Splitter) hidesCell(text string, end int, unpaired bool) bool {
	hasDelimiter := s.index(text[:end]) >= 0
	markAfterDelimiter := strings.Contains(text[:end], s.Delimiter+`"`)
	return hasDelimiter && (unpaired || markAfterDelimiter || !opensWithin(text))
}

// opensWithin reports whether the first quote mark of a text looks like the start of a quotation.
func opensWithin(text string) bool {
	at := strings.IndexByte(text, '"')
	return at == 0 || strings.ContainsRune(` (\`, rune(text[at-1]))
}

func (s *Splitter) atEnd(rest string) bool {
	if s.Delimiter == Blanks {
		return rest == "" || rest[0] == ' ' || rest[0] == '\t'
	}
	rest = strings.TrimLeft(rest, " ")
	return rest == "" || strings.HasPrefix(rest, s.Delimiter)
}

// Notes tells what became of doubtful quote marks.
func (s *Splitter) Notes() (notes []string) {
	if s.Quoting == "" && s.Joined.Lines > 0 {
		notes = append(notes,
			wording.Sprintf("%s went on with a quoted cell from the line above; Options.Quotes=no takes quote marks for text", s.Joined))
	}
	if s.Quoting == "" && s.Strays.Lines > 0 {
		notes = append(notes,
			wording.Sprintf("in %s, a quote mark that starts a cell was taken for text; Options.Quotes=yes lets it enclose more", s.Strays))
	}
	return notes
}
