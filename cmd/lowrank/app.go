package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/pflag"

	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/nanjson"
	"github.com/lowrank-go/lowrank/internal/processes"
)

// app holds what all commands share: the global flags, and the two output streams.
type app struct {
	json, quiet bool
	seed        uint64
	threads     int

	started   bool // whether the call was parsed and the work begun
	piped     bool // whether standard output has the result, so that nothing else may go there
	flags     *pflag.FlagSet
	bar       *progressbar.ProgressBar
	logged    time.Time // when progress last got a line of its own
	processes *processes.Communicator
}

// refuse returns a usage error if any of the named flags was given.
func (a *app) refuse(reason string, names ...string) error {
	for _, name := range names {
		if a.flags.Changed(name) {
			return usagef("--%s does not apply %s", name, reason)
		}
	}
	return nil
}

func (a *app) notice(format string, arguments ...any) {
	if !a.quiet {
		a.clearBar()
		fmt.Fprintln(os.Stderr, "lowrank: "+label.Printable(fmt.Sprintf(format, arguments...)))
	}
}

// show prints the result as JSON, or else the parts of its text with blank lines between them.
func show[R any](a *app, result R, parts ...string) error {
	a.clearBar()
	if !a.processes.Leads() || a.piped && a.quiet {
		return nil
	}
	stream := os.Stdout
	if a.piped {
		stream = os.Stderr
	}
	if a.json {
		object, err := nanjson.Marshal(result)
		if err != nil {
			return err
		}
		parts = []string{escapeReordering(object)}
	}
	_, err := fmt.Fprintln(stream, strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n"))
	if closedPipe(err) { // the reader has seen all that it wants
		return nil
	}
	return err
}

// escapeReordering spells out the characters that would turn JSON round on a terminal. Its value stays the same.
func escapeReordering(object []byte) string {
	var text strings.Builder
	for _, c := range string(object) {
		if label.Reorders(c) {
			fmt.Fprintf(&text, `\u%04x`, c)
		} else {
			text.WriteRune(c)
		}
	}
	return text.String()
}
