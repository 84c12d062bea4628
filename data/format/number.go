package format

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
)

var (
	// Numbers as people write them, with each decimal mark: thousands may be grouped.
	pointPattern = regexp.MustCompile(`^[-+]?(\d+|[1-9]\d{0,2}([, ']\d{3})+|[1-9]\d?(,\d\d)+,\d{3})?(\.\d*)?([eE][-+]?\d+)?$`)
	commaPattern = regexp.MustCompile(`^[-+]?(\d+|[1-9]\d{0,2}([. ']\d{3})+)?(,\d+)?([eE][-+]?\d+)?$`)

	plainSigns = strings.NewReplacer("\u2212", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "\u2019", "'")
	spellings  = map[rune]struct {
		pattern *regexp.Regexp
		plain   *strings.Replacer
	}{
		'.': {pointPattern, strings.NewReplacer(",", "", " ", "", "'", "")},
		',': {commaPattern, strings.NewReplacer(".", "", " ", "", "'", "", ",", ".")},
	}
)

// readNumber reads a finite number with the given decimal mark, or true or false.
func readNumber(cell string, mark rune) (float64, bool) {
	if mark == '.' || !strings.Contains(cell, ".") {
		if value, err := strconv.ParseFloat(cell, 64); err == nil {
			return value, value-value == 0 && !strings.ContainsAny(cell, "xX_")
		}
	}
	switch {
	case strings.EqualFold(cell, "true"):
		return 1, true
	case strings.EqualFold(cell, "false"):
		return 0, true
	}
	cell, _ = cutUnit(plainSigns.Replace(width.Fold.String(cell)))
	if !spellings[mark].pattern.MatchString(cell) {
		return 0, false
	}
	value, err := strconv.ParseFloat(spellings[mark].plain.Replace(cell), 64)
	return value, err == nil
}

// unitPattern is a number with a currency's sign or a per cent sign: -$5, $ -5, 5 €, 5%, or ($5) for a loss.
var unitPattern = regexp.MustCompile(`^(\(?)([-+]?)(\p{Sc}?) ?([-+]?[\d.,' ]*\d) ?([%\p{Sc}]?)(\)?)$`)

// cutUnit returns the number without any such sign, and the sign.
func cutUnit(cell string) (number, unit string) {
	isDigit := func(c byte) bool { return '0' <= c && c <= '9' }
	if cell == "" || isDigit(cell[len(cell)-1]) && (isDigit(cell[0]) || cell[0] == '-' && isDigit(cell[1])) {
		return cell, ""
	}
	parts := unitPattern.FindStringSubmatch(cell)
	if parts == nil || len(parts[1]) != len(parts[6]) || (parts[3] == "") == (parts[5] == "") {
		return cell, ""
	}
	return strings.Repeat("-", len(parts[1])) + parts[2] + parts[4], parts[3] + parts[5]
}

// readAnswer reads yes and no, which count only in a column with nothing else.
func readAnswer(cell string) (value float64, ok bool) {
	switch strings.ToLower(cell) {
	case "yes", "y":
		return 1, true
	case "no", "n":
		return 0, true
	}
	return 0, false
}

func isNumber(cell string) bool {
	_, ok := readNumber(cell, '.')
	if !ok {
		_, ok = readNumber(cell, ',')
	}
	return ok
}

func isMissing(cell string) bool {
	switch strings.ToLower(strings.TrimLeft(cell, "+-#")) {
	case "na", "n/a", "nan", "null", "<na>", "?", "inf", "infinity", "div/0!", "value!":
		return true
	}
	return false
}

// isUnknown reports whether a cell says that its value is not known.
func isUnknown(cell string) bool {
	switch strings.ToLower(strings.TrimPrefix(cell, "#")) {
	case "", "na", "n/a", "nan", "-nan", "null", "none", "<na>", "?", ".", "-":
		return true
	}
	return false
}

// numbers reads the values of one file, all with one decimal mark.
type numbers struct {
	mark rune // 0 until a value shows it
	// trustPoint takes 1.234 for a fraction when nothing says otherwise. Only where the delimiter is
	// a semicolon is that in doubt.
	trustPoint bool
	// trustComma takes 1,234 for a thousand, as in a quoted field of a comma-separated file.
	trustComma bool
	guessed    string // the value for which it did
}

// observe settles the mark if the cell can be read with only one.
func (n *numbers) observe(cell string) {
	if n.mark != 0 || !strings.ContainsAny(cell, ".,") {
		return
	}
	_, point := readNumber(cell, '.')
	if _, comma := readNumber(cell, ','); point && !comma {
		n.mark = '.'
	} else if comma && !point {
		n.mark = ','
	}
}

// read returns NaN for a cell that is unknown.
func (n *numbers) read(cell string) (float64, error) {
	n.observe(cell)
	mark := n.mark
	if mark == 0 {
		mark = '.'
	}
	value, ok := readNumber(cell, mark)
	switch {
	case !ok && isUnknown(cell):
		return math.NaN(), nil
	case !ok && isNumber(cell):
		return 0, wording.Errorf("%s does not have the decimal mark %q of the other values; correct it, or set Options.Decimal", quote(cell), mark)
	case !ok:
		return 0, notANumber(cell)
	case n.mark != 0 || !strings.ContainsAny(cell, ".,"):
	case n.trustPoint && strings.Contains(cell, "."):
		n.mark = '.'
	case n.trustComma:
		n.mark, n.guessed = '.', cell
	default:
		return 0, fault.Errorf(ErrAmbiguous, "%s is ambiguous: its mark may set off thousands or decimals; use Options.Decimal=point or Options.Decimal=comma", quote(cell))
	}
	return value, nil
}

func notANumber(cell string) error {
	if cell == "" {
		return errors.New("the value is missing")
	}
	return fmt.Errorf("%s is not a finite number; replace it with one", quote(cell))
}

func cellError(i, j int, err error) error { return fmt.Errorf("row %d, column %d: %w", i+1, j+1, err) }

// quote shows a piece of the file in a message, shortened.
func quote(text string) string {
	const most = 40
	if runes := []rune(text[:min(len(text), 4*most+4)]); len(runes) > most {
		text = string(runes[:most]) + "..."
	}
	return strconv.Quote(text)
}

// wholeNumber returns -1 for anything but decimal digits that fit an int.
func wholeNumber(field []byte) int {
	if len(field) == 0 || len(field) > 18 {
		return -1
	}
	n := 0
	for _, c := range field {
		if c-'0' > 9 {
			return -1
		}
		n = 10*n + int(c-'0')
	}
	return n
}

// plainNumber reads a finite number as programs write it, or NaN.
func plainNumber(field []byte) (float64, error) {
	if n := wholeNumber(field); n >= 0 {
		return float64(n), nil
	}
	value, err := strconv.ParseFloat(string(field), 64)
	if err != nil { // Fortran writes 1.5D+03
		value, err = strconv.ParseFloat(strings.NewReplacer("D", "e", "d", "e").Replace(string(field)), 64)
	}
	if err != nil || math.IsInf(value, 0) {
		return 0, notANumber(string(field))
	}
	return value, nil
}
