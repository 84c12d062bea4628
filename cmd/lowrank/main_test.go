package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	. "github.com/lowrank-go/lowrank/internal/testkit"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"lowrank": main}) }

func TestScripts(t *testing.T) {
	cases := Must(filepath.Abs("../../data/format/testdata/cases"))
	models := Must(filepath.Abs("../../train/testdata"))
	setup := func(env *testscript.Env) error {
		env.Setenv("CASES", cases)
		env.Setenv("MODELS", models)
		env.Setenv("TABLES", filepath.Join(cases, "../tables"))
		env.Setenv("EXAMPLES", filepath.Join(models, "../../docs/examples"))
		return nil
	}
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: setup, RequireExplicitExec: true, Condition: condition, Cmds: map[string]func(*testscript.TestScript, bool, []string){
		// exits STATUS ARGUMENT... runs lowrank and checks its exit status.
		"exits": func(ts *testscript.TestScript, _ bool, arguments []string) {
			exit, failed := errors.AsType[*exec.ExitError](ts.Exec("lowrank", arguments[1:]...))
			if !failed || strconv.Itoa(exit.ExitCode()) != arguments[0] {
				ts.Fatalf("got %v, want exit status %s", exit, arguments[0])
			}
		},
		// rerun runs the command in the last line of the output.
		"rerun": func(ts *testscript.TestScript, _ bool, _ []string) {
			lines := strings.Split(strings.TrimSpace(ts.ReadFile("stdout")), "\n")
			ts.Check(ts.Exec("lowrank", strings.Fields(lines[len(lines)-1])[1:]...))
		},
		// await FILE waits for a background command to make the file.
		"await": func(ts *testscript.TestScript, _ bool, arguments []string) {
			for deadline := time.Now().Add(time.Minute); ; time.Sleep(2 * time.Millisecond) {
				if _, err := os.Stat(ts.MkAbs(arguments[0])); err == nil || time.Now().After(deadline) {
					ts.Check(err)
					return
				}
			}
		},
	}})
}

// condition knows "race", under which a process maps far more addresses than it uses, and "mpi".
func condition(name string) (bool, error) {
	setting, known := map[string]debug.BuildSetting{"race": {Key: "-race", Value: "true"}, "mpi": {Key: "-tags", Value: "mpi"}}[name]
	if !known {
		return false, errors.New("unknown condition")
	}
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, setting), nil
}
