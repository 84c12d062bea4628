package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"
	"github.com/schollz/progressbar/v3"
	"github.com/spf13/pflag"

	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/nanjson"
	"github.com/lowrank-go/lowrank/internal/plumbing/team"
)

// app holds what all commands share: the global flags, and the two output streams.
type app struct {
	json, quiet bool
	seed        uint64
	threads     int

	started bool // whether the call was parsed and the work begun
	flags   *pflag.FlagSet
	bar     *progressbar.ProgressBar
	logged  time.Time // when progress last got a line of its own
	team    *team.Team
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
		fmt.Fprintln(os.Stderr, "lowrank: "+label.Printable(inFlags(fmt.Sprintf(format, arguments...))))
	}
}

// show prints the result as JSON, or else the parts of its text with blank lines between them.
func show[R any](a *app, result R, parts ...string) error {
	a.clearBar()
	if !a.team.Leads() {
		return nil
	}
	if a.json {
		object, err := nanjson.Marshal(result)
		if err != nil {
			return err
		}
		parts = []string{string(object)}
	}
	_, err := fmt.Println(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n"))
	if errors.Is(err, syscall.EPIPE) { // the reader has seen all that it wants
		return nil
	}
	return err
}

// table aligns rows of cells. A column of numbers under a name is set to the right.
func table(rows [][]string) string {
	var widths []int
	var textual []bool
	for i, row := range rows {
		for j, cell := range row {
			if j == len(widths) {
				widths, textual = append(widths, 0), append(textual, len(rows) == 1)
			}
			_, err := strconv.ParseFloat(strings.TrimSuffix(cell, "%"), 64)
			widths[j] = max(widths[j], runewidth.StringWidth(label.Printable(cell)))
			textual[j] = textual[j] || i > 0 && err != nil && cell != "-" && cell != ""
		}
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		cells := make([]string, len(row))
		for j, cell := range row {
			if cells[j] = runewidth.FillLeft(label.Printable(cell), widths[j]); textual[j] {
				cells[j] = runewidth.FillRight(label.Printable(cell), widths[j])
			}
		}
		lines[i] = strings.TrimRight(strings.Join(cells, "  "), " ")
	}
	return strings.Join(lines, "\n")
}

// facts is a list of names and values.
type facts [][2]string

func (f *facts) add(name, format string, arguments ...any) {
	*f = append(*f, [2]string{name, label.Printable(fmt.Sprintf(format, arguments...))})
}

func (f facts) String() string {
	width := 0
	for _, fact := range f {
		width = max(width, len(fact[0]))
	}
	lines := make([]string, len(f))
	for i, fact := range f {
		lines[i] = fmt.Sprintf("%-*s  %s", width, fact[0], fact[1])
	}
	return strings.Join(lines, "\n")
}

func grouped(n int) string { return humanize.Comma(int64(n)) }

func shape(rows, columns, entries int) string {
	return fmt.Sprintf("%d x %d with %s entries", rows, columns, grouped(entries))
}

// abridged lists values, leaving out the middle of a long list.
func abridged(values []float64) string {
	const first = 5
	var parts []string
	for i, value := range values {
		if i < first || i == len(values)-1 {
			parts = append(parts, strconv.FormatFloat(value, 'g', 7, 64))
		} else if i == first {
			parts = append(parts, "...")
		}
	}
	return strings.Join(parts, "  ")
}
