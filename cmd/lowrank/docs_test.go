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
	// Times are the machine's.
	times = regexp.MustCompile(`[\d.]+ s\b|seconds +[\d.]+|(\b\d+) +\d\d?\.\d{3} |, fastest`)
	small = regexp.MustCompile(`^\d(\.\d)?e-\d\d$`)
)

// sameLine compares word by word, and numbers to four digits. Kinds of CPU round differently, and so may stop an
// epoch or two apart: an excess or a residual may be ten times more or less, and an angle, as its root, four times.
func sameLine(got, want string) bool {
	words := func(line string) []string {
		return strings.Fields(strings.ReplaceAll(times.ReplaceAllString(line, "$1 "), " epochs", "epochs"))
	}
	return slices.EqualFunc(words(got), words(want), func(a, b string) bool {
		within := func(unit string, factor float64) bool {
			x, errX := strconv.ParseFloat(strings.TrimSuffix(a, unit), 64)
			y, errY := strconv.ParseFloat(strings.TrimSuffix(b, unit), 64)
			return strings.HasSuffix(b, unit) && errX == nil && errY == nil && math.Abs(math.Log(x/y)) <= math.Log(factor)
		}
		return a == b || within("", 1.0001) || small.MatchString(b) && within("", 10) || within("°", 4) || within("epochs,", 1.25)
	})
}

func TestAVerdictsFiguresMustBeNearThoseShown(t *testing.T) {
	const shown = "excess error 2.1e-11 and angle 0.0033° after 15 epochs, 0.01 s, error 0.3591125"
	for change, want := range map[[2]string]bool{
		{"2.1e-11", "8.0e-11"}: true, {"2.1e-11", "3.0e-10"}: false, {"2.1e-11", "-2.1e-11"}: false, {"2.1e-11", "unknown"}: false,
		{"0.0033", "0.0021"}: true, {"0.0033", "0.033"}: false, {"15", "17"}: true, {"15", "30"}: false,
		{"0.01 s", "2.50 s"}: true, {"0.3591125", "0.3591126"}: true, {"0.3591125", "0.36"}: false,
	} {
		if sameLine(strings.Replace(shown, change[0], change[1], 1), shown) != want {
			t.Errorf("%s for %s: the match is not %v", change[1], change[0], want)
		}
	}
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

func TestTheLinksBetweenPagesLeadSomewhere(t *testing.T) {
	link, heading := regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`), regexp.MustCompile(`(?m)^#+ (.*)$`)
	toAnchor := strings.NewReplacer(" ", "-", "`", "", ",", "", ".", "")
	for _, page := range append(Must(filepath.Glob("../../docs/*.md")), "../../README.md") {
		for _, match := range link.FindAllStringSubmatch(string(Must(os.ReadFile(page))), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			_, err := os.Stat(target)
			OK(t, err)
			if match[2] == "" {
				continue
			}
			headings := heading.FindAllStringSubmatch(string(Must(os.ReadFile(target))), -1)
			isTarget := func(h []string) bool { return "#"+toAnchor.Replace(strings.ToLower(h[1])) == match[2] }
			if !slices.ContainsFunc(headings, isTarget) {
				t.Errorf("%s links to %s%s, which has no such heading", page, match[1], match[2])
			}
		}
	}
}
