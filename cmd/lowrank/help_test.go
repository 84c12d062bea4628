package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	. "github.com/lowrank-go/lowrank/internal/testkit"
)

func TestHelpStartsWithAFewMainFlagsAndListsEachOnce(t *testing.T) {
	listed := regexp.MustCompile(`(?m)^  (?:-\w, |    )--([a-z0-9-]+)`)
	for _, command := range (&app{}).root().Commands() {
		help := command.UsageString()
		var got, want []string
		for _, match := range listed.FindAllStringSubmatch(help, -1) {
			got = append(got, match[1])
		}
		command.Flags().VisitAll(func(f *pflag.Flag) {
			if !f.Hidden {
				want = append(want, f.Name)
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
