package main

import (
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"
	"github.com/schollz/progressbar/v3"

	. "github.com/lowrank-go/lowrank/internal/testkit"
)

func TestTheBarFitsANarrowTerminal(t *testing.T) {
	const width = 30
	var drawn strings.Builder
	bar := progressbar.NewOptions(10, progressbar.OptionSetWriter(oneLine{&drawn, func() int { return width }}))
	bar.Describe("reading 一个很长很长很长的文件名.csv")
	OK(t, bar.Set(5))
	OK(t, bar.Finish())
	for line := range strings.SplitSeq(drawn.String(), "\r") {
		if runewidth.StringWidth(line) >= width {
			t.Errorf("%q wraps", line)
		}
	}
	if !strings.Contains(drawn.String(), "reading 一个") {
		t.Errorf("it drew %q", drawn.String())
	}
}
