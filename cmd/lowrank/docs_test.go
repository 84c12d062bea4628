package main

import (
	"encoding/csv"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "github.com/lowrank-go/lowrank/internal/testkit"
)

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	// Times, epoch counts and figures near rounding differ between machines.
	varying = regexp.MustCompile(`-?\d(\.\d)?e-\d\d\b|[\d.e-]+°|[\d.]+ (s\b|epochs)|seconds +[\d.]+|\b\d+ +\d+\.\d{3}\b|, fastest`)
)

// sameLine compares word by word, and numbers to four digits.
func sameLine(a, b string) bool {
	words := func(line string) []string { return strings.Fields(varying.ReplaceAllString(line, "")) }
	return slices.EqualFunc(words(a), words(b), func(a, b string) bool {
		x, errX := strconv.ParseFloat(a, 64)
		y, errY := strconv.ParseFloat(b, 64)
		return a == b || errX == nil && errY == nil && math.Abs(x-y) <= 1e-4*math.Abs(y)
	})
}

// TestDocs runs each page's console blocks, in order, beside a copy of docs/examples. Every line
// of output that a page shows must be printed.
func TestDocs(t *testing.T) {
	for _, page := range append(Must(filepath.Glob("../../docs/*.md")), "../../README.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			OK(t, os.CopyFS(folder, os.DirFS("../../docs/examples")))
			for _, block := range consoleBlock.FindAllStringSubmatch(string(Must(os.ReadFile(page))), -1) {
				var printed string
				for line := range strings.Lines(block[1]) {
					if call, found := strings.CutPrefix(line, "$ "); found {
						printed = runDocumented(t, folder, call)
					} else if line != "...\n" && !slices.ContainsFunc(strings.Split(printed, "\n"), func(got string) bool { return sameLine(got, line) }) {
						t.Errorf("the page shows %q, which was not printed:\n%s", line, printed)
					}
				}
			}
		})
	}
}

func runDocumented(t *testing.T, folder, call string) string {
	t.Helper()
	splitter := csv.NewReader(strings.NewReader(strings.Replace(call, "go run ./cmd/lowrank", "lowrank", 1)))
	splitter.Comma = ' '
	words := Must(splitter.Read())
	if words[0] == "cat" {
		return string(Must(os.ReadFile(filepath.Join(folder, words[1]))))
	}
	command := exec.CommandContext(t.Context(), words[0], words[1:]...)
	command.Dir = folder
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", call, err, output)
	}
	return string(output)
}
