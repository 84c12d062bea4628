package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/lowrank-go/lowrank/train"
)

const barSteps = 1000

// progress shows the share done, or only that work goes on if share is negative.
func (a *app) progress(share float64, description string) {
	if a.quiet {
		return
	}
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		a.logProgress(description)
		return
	}
	known := share >= 0
	if a.bar != nil && known != (a.bar.GetMax() == barSteps) {
		a.clearBar()
	}
	if a.bar == nil {
		steps := -1
		if known {
			steps = barSteps
		}
		a.bar = progressbar.NewOptions(steps, progressbar.OptionSetWriter(oneLine{os.Stderr, terminalWidth}), progressbar.OptionSetWidth(20),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(), progressbar.OptionSetPredictTime(known))
	}
	a.bar.Describe(description)
	if known {
		_ = a.bar.Set(min(barSteps-1, int(share*barSteps))) // a bar that cannot be drawn harms no result
	}
}

// terminalWidth is 0 if it is not known.
func terminalWidth() int {
	columns, _, _ := term.GetSize(int(os.Stderr.Fd()))
	return columns
}

// oneLine cuts what the bar draws to a terminal's width, since a line that wraps cannot be drawn over.
type oneLine struct {
	terminal io.Writer
	width    func() int
}

func (l oneLine) Write(drawn []byte) (int, error) {
	lines := strings.Split(string(drawn), "\r")
	if width := l.width(); width > 0 {
		for i, line := range lines {
			lines[i] = runewidth.Truncate(line, width-1, "")
		}
	}
	_, err := io.WriteString(l.terminal, strings.Join(lines, "\r"))
	return len(drawn), err
}

// step is progress that is worth a line of its own where there is no terminal.
func (a *app) step(description string) {
	if term.IsTerminal(int(os.Stderr.Fd())) {
		a.progress(-1, description)
	} else {
		a.notice("%s", description)
	}
}

// logProgress stands in for the bar under a launcher, which gives no process a terminal.
func (a *app) logProgress(description string) {
	const every = 5 * time.Second
	if a.logged.IsZero() {
		a.logged = time.Now()
	}
	if a.processes != nil && time.Since(a.logged) >= every {
		a.logged = time.Now()
		a.notice("%s", description)
	}
}

func (a *app) clearBar() {
	if a.bar != nil {
		_ = a.bar.Finish()
		a.bar = nil
	}
}

func (a *app) onEpoch(p train.Progress) {
	if p.Expected == 0 {
		a.progress(-1, fmt.Sprintf("SVD, pass %d", p.Epoch))
		return
	}
	a.progress(float64(p.Epoch)/float64(p.Expected), fmt.Sprintf("epoch %d, loss %.6f", p.Epoch, p.Loss))
}

func (a *app) onGridEpoch(run, runs int, p train.Progress) {
	share := (float64(run) + float64(p.Epoch)/float64(p.Expected)) / float64(runs)
	a.progress(share, fmt.Sprintf("run %d of %d, epoch %d, loss %.6f", run+1, runs, p.Epoch, p.Loss))
}
