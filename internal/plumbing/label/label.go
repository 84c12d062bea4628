// Package label holds the rules for showing the labels of rows and columns.
package label

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
)

// At returns label number i, or without labels the number itself, counted from 1.
func At(labels []string, i int) string {
	if labels == nil {
		return strconv.Itoa(i + 1)
	}
	return labels[i]
}

func risky(text string) bool {
	text = strings.TrimLeft(text, "' ")
	return text != "" && strings.ContainsRune("=+-@\t\r", rune(text[0]))
}

// Protect puts an apostrophe before text that a spreadsheet would run as a formula.
func Protect(text string) string {
	if risky(text) {
		return "'" + text
	}
	return text
}

// Restore undoes Protect.
func Restore(cell string) string {
	if risky(cell) {
		return strings.TrimPrefix(cell, "'")
	}
	return cell
}

// Printable keeps users' text from moving a terminal's cursor, or turning round the text after it.
func Printable(text string) string {
	return replaced(Contained(text), unicode.IsControl)
}

// Contained keeps users' text from turning round the text after it.
func Contained(text string) string { return replaced(text, Reorders) }

// Reorders reports whether a character sets the direction of all that follows, or starts a new line or paragraph for that.
// The marks that act only as one letter does, as in Hebrew and Arabic names, do not.
func Reorders(c rune) bool {
	overridesOrSeparates := c >= '\u2028' && c <= '\u202e'
	isolates := c >= '\u2066' && c <= '\u2069'
	return overridesOrSeparates || isolates
}

func replaced(text string, unsafe func(rune) bool) string {
	return strings.Map(func(c rune) rune {
		if unsafe(c) {
			return unicode.ReplacementChar
		}
		return c
	}, text)
}

// Figure writes a number to that many digits, or says that rounding hides it.
func Figure(value float64, digits int) string {
	if math.IsNaN(value) {
		return "unknown"
	}
	return strconv.FormatFloat(value, 'g', digits, 64)
}

// All returns the labels, or without any the numbers from 1 to count.
func All(labels []string, count int) []string {
	if labels != nil {
		return labels
	}
	numbers := make([]string, count)
	for i := range numbers {
		numbers[i] = At(nil, i)
	}
	return numbers
}

// Sizes writes numbers as 512x128.
func Sizes(sizes []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(sizes), "[]"), " ", "x")
}

// Matrix is a *data.Matrix.
type Matrix interface {
	Dims() (rows, columns int)
	Labels() (rows, columns []string)
}

// Of returns All the labels of the rows, and of the columns.
func Of(m Matrix) [2][]string {
	rows, columns := m.Dims()
	rowLabels, columnLabels := m.Labels()
	return [2][]string{All(rowLabels, rows), All(columnLabels, columns)}
}

// AndMore names the first of that many.
func AndMore(first string, count int) string {
	if count == 1 {
		return first
	}
	return fmt.Sprintf("%s and %d more", first, count-1)
}

// Alternatives lists choices as "a, b or c".
func Alternatives[S ~string](choices []S) string {
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	last := len(names) - 1
	if last == 0 {
		return names[0]
	}
	return strings.Join(names[:last], ", ") + " or " + names[last]
}

// Plain is a column's name without its letter case, and with one mark between its words.
func Plain(name string) string {
	isGap := func(c rune) bool { return unicode.IsSpace(c) || c == '_' || c == '.' }
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), isGap), "_")
}

// Respell gives a label that is not wanted the spelling of a wanted one that is lacking, if the two alone have their Plain name.
func Respell(labels, wanted []string) []string {
	type alike struct{ given, wanted []string }
	byName := map[string]alike{}
	for _, given := range indices.Lacking(wanted, labels) {
		a := byName[Plain(given)]
		byName[Plain(given)] = alike{append(a.given, given), nil}
	}
	for _, lacking := range indices.Lacking(labels, wanted) {
		a := byName[Plain(lacking)]
		byName[Plain(lacking)] = alike{a.given, append(a.wanted, lacking)}
	}
	respelled := slices.Clone(labels)
	for j, given := range labels {
		if a := byName[Plain(given)]; len(a.given) == 1 && len(a.wanted) == 1 && a.given[0] == given {
			respelled[j] = a.wanted[0]
		}
	}
	return respelled
}
