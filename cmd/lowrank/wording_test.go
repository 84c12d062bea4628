package main

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	. "github.com/lowrank-go/lowrank/internal/testkit"
)

func TestTheLibraryNamesSettingsAndEachHasAFlag(t *testing.T) {
	literal, flag := regexp.MustCompile(`"(?:[^"\\\n]|\\.)* (?:[^"\\\n]|\\.)*"`), regexp.MustCompile(`--([a-z][a-z-]+)|.lowrank [a-z]+[^a-z ]`)
	commands, tree, named := (&app{}).root().Commands(), os.DirFS("../.."), 0
	OK(t, fs.WalkDir(tree, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || strings.HasPrefix(path, "cmd/") {
			return err
		}
		for _, message := range literal.FindAllString(string(Must(fs.ReadFile(tree, path))), -1) {
			if found := flag.FindString(message); strings.HasPrefix(found, "--") || strings.HasPrefix(found, "`") {
				t.Errorf("%s speaks of the command line: %s", path, message)
			}
			for _, setting := range settingName.FindAllString(commandNames.Replace(message), -1) {
				name := strings.Trim(inFlags(setting), "- ")
				if named++; !slices.ContainsFunc(commands, func(c *cobra.Command) bool { return c.Flags().Lookup(name) != nil }) {
					t.Errorf("%s names %s, and there is no flag --%s", path, setting, name)
				}
			}
		}
		return nil
	}))
	if named == 0 {
		t.Error("no message names a setting")
	}
}
