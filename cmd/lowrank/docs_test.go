package main

import (
	"encoding/csv"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/lowrank-go/lowrank/internal/testkit"
)

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	// Times, epoch counts and figures near rounding differ between machines.
	varying = regexp.MustCompile(`-?\d(\.\d)?e-\d\d\b|[\d.e-]+°|[\d.]+ (s\b|epochs)|seconds +[\d.]+|\b\d+ +\d+\.\d{3}\b|, fastest`)
	digits  = regexp.MustCompile(`(\d\.\d{4})\d+`)
)

func steady(line string) string {
	return strings.Join(strings.Fields(digits.ReplaceAllString(varying.ReplaceAllString(line, ""), "$1")), " ")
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
				printed := map[string]bool{}
				for line := range strings.Lines(block[1]) {
					if call, found := strings.CutPrefix(line, "$ "); found {
						printed = runDocumented(t, folder, call)
					} else if want := steady(line); want != "" && want != "..." && !printed[want] {
						t.Errorf("the page shows %q, which was not printed: %v", want, printed)
					}
				}
			}
		})
	}
}

func runDocumented(t *testing.T, folder, call string) map[string]bool {
	t.Helper()
	splitter := csv.NewReader(strings.NewReader(strings.Replace(call, "go run ./cmd/lowrank", "lowrank", 1)))
	splitter.Comma = ' '
	words := Must(splitter.Read())
	if words[0] == "cat" {
		return steadyLines(Must(os.ReadFile(filepath.Join(folder, words[1]))))
	}
	command := exec.CommandContext(t.Context(), words[0], words[1:]...)
	command.Dir = folder
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", call, err, output)
	}
	return steadyLines(output)
}

func steadyLines(output []byte) map[string]bool {
	lines := map[string]bool{}
	for line := range strings.Lines(string(output)) {
		lines[steady(line)] = true
	}
	return lines
}
