package main

import (
	"os"
	"path"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/experiments/report"
)

// release is set by the linker in a release build.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); release == "" && ok {
		return info.Main.Version
	}
	return release
}

var shellSafe = regexp.MustCompile(`^[\pL\pN_@%+=:,./-]+$`)

// provenance gives the command line and the versions that repeat this run.
func provenance(input string) report.Source {
	versions := []string{"lowrank " + version()}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dependency := range info.Deps {
			if name := path.Base(dependency.Path); slices.Contains([]string{"gorgonia", "tensor", "gonum", "plot"}, name) {
				versions = append(versions, name+" "+dependency.Version)
			}
		}
	}
	versions = append(versions, runtime.Version()+" on "+runtime.GOOS+"/"+runtime.GOARCH)
	return report.Source{Name: input, Command: commandLine(os.Args[1:]), Versions: strings.Join(versions, ", ")}
}

// commandLine writes a call of lowrank as a shell takes it.
func commandLine(arguments []string) string {
	words := []string{"lowrank"}
	for _, word := range arguments {
		if !shellSafe.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}
