// Package sheet keeps text from being run as a formula when a spreadsheet opens a CSV file.
package sheet

import "strings"

func risky(text string) bool {
	text = strings.TrimLeft(text, "' ")
	return text != "" && strings.ContainsRune("=+-@\t\r", rune(text[0]))
}

// Protect puts an apostrophe before text that would start a formula.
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
