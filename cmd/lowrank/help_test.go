package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/lowrank-go/lowrank/experiments/report"
	. "github.com/lowrank-go/lowrank/internal/testkit"
)

func TestHelpStartsWithAFewMainFlagsAndListsEachOnce(t *testing.T) {
	listed := regexp.MustCompile(`(?m)^  (?:-\w, |    )--([a-z0-9-]+)`)
	for _, command := range (&app{}).root().Commands() {
		if command.IsAdditionalHelpTopicCommand() {
			continue
		}
		help := command.UsageString()
		var got, want []string
		for _, match := range listed.FindAllStringSubmatch(help, -1) {
			got = append(got, match[1])
		}
		command.Flags().VisitAll(func(f *pflag.Flag) {
			switch topic := f.Annotations[topicKey]; {
			case f.Hidden:
			case topic == nil:
				want = append(want, f.Name)
			case !strings.Contains(help, "lowrank help "+topic[0]) || !strings.Contains(page(topic[0]), "--"+f.Name+" "):
				t.Errorf("the help of %s does not lead to --%s", command.Name(), f.Name)
			}
		})
		if slices.Sort(got); !slices.Contains(got, "json") || !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Errorf("%s lists %s, and has %s", command.Name(), got, want)
		}

		before, section, _ := strings.Cut(help, string(mainFlags))
		section, _, _ = strings.Cut(section, "\n\n")
		if n := len(listed.FindAllString(section, -1)); n == 0 || n > 6 || listed.MatchString(before) {
			t.Errorf("%s does not start with a few main flags:\n%s", command.Name(), help)
		}
	}
}

func page(name string) string {
	command, _, _ := (&app{}).root().Find([]string{name})
	return command.Long + command.UsageString()
}

func TestEveryChartIsExplained(t *testing.T) {
	for _, chart := range report.Charts() {
		if !strings.Contains(page("charts"), "\n  "+chart+" ") {
			t.Errorf("the chart %s is not", chart)
		}
	}
}

// A release's file has a line for each command, with its flags.
func TestReleasedFlagsStay(t *testing.T) {
	var all strings.Builder
	for _, file := range Must(os.ReadDir("testdata/released")) {
		all.Write(Must(os.ReadFile("testdata/released/" + file.Name())))
	}
	for line := range strings.Lines(all.String()) {
		words := strings.Fields(line)
		command, _, err := (&app{}).root().Find(words[:1])
		OK(t, err)
		command.InheritedFlags() // merges them
		for _, flag := range words[1:] {
			name, long := strings.CutPrefix(flag, "--")
			if long && command.Flags().Lookup(name) == nil || !long && command.Flags().ShorthandLookup(flag[1:]) == nil {
				t.Errorf("%s has lost %s", words[0], flag)
			}
		}
	}
}
