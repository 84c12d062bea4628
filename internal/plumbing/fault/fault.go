// Package fault gives errors a kind that errors.Is can test, beside a message of their own.
package fault

import (
	"errors"

	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
)

// ErrSettings is the kind of a setting that is out of range, or at odds with another.
var ErrSettings = errors.New("the settings are not valid")

type marked struct {
	error
	kind error
}

func (m marked) Unwrap() []error { return []error{m.error, m.kind} }

// Mark returns err, with the same message, as an error of that kind too. Nil stays nil.
func Mark(kind, err error) error {
	if err == nil {
		return nil
	}
	return marked{err, kind}
}

// Errorf is wording.Errorf for an error of that kind.
func Errorf(kind error, format string, arguments ...any) error {
	return marked{wording.Errorf(format, arguments...), kind}
}

// Settingf is Errorf for ErrSettings.
func Settingf(format string, arguments ...any) error {
	return Errorf(ErrSettings, format, arguments...)
}

// Unused is a setting that the run would ignore. A grid drops it from those of its runs that have no use for it.
type Unused struct {
	Field string // of the settings
	Err   error
}

func (u *Unused) Error() string { return u.Err.Error() }
func (u *Unused) Unwrap() error { return u.Err }
