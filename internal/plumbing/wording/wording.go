// Package wording makes the messages that name settings. The library spells those as its fields, as in
// Options.RowLabels=yes, and the command as flags. Only a message's format is respelled, never its
// arguments, so users' text stays as it was given.
package wording

import "fmt"

// Respell turns the library's names in a format into the caller's. A command sets it before any other call.
var Respell = func(format string) string { return format }

// Sprintf is fmt.Sprintf of the respelled format.
func Sprintf(format string, arguments ...any) string {
	if false {
		_ = fmt.Sprintf(format, arguments...) // has go vet check the callers
	}
	return fmt.Sprintf(Respell(format), arguments...)
}

// Errorf is fmt.Errorf of the respelled format.
func Errorf(format string, arguments ...any) error {
	if false {
		_ = fmt.Errorf(format, arguments...) // has go vet check the callers
	}
	return fmt.Errorf(Respell(format), arguments...)
}

// Error is a fixed message. It is respelled when it is read, so it can be a package's variable.
type Error string

func (e Error) Error() string { return Respell(string(e)) }
