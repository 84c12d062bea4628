//go:build mpi

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
)

// mpirun starts a call in that many processes, which talk by TCP on the loopback interface alone.
func mpirun(t *testing.T, processes int, call ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute) // so that a hang is a failure
	t.Cleanup(cancel)
	command := exec.CommandContext(ctx, "mpirun", slices.Concat(strings.Fields(
		"--oversubscribe --bind-to none --mca pml ob1 --mca btl tcp,self --mca btl_tcp_if_include lo -np "+strconv.Itoa(processes)), call)...)
	// Open MPI 4's launcher reads the last from the environment. That of 5 needs no such channel on one machine, and refuses it as a flag.
	command.Env = append(os.Environ(), "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "GOMAXPROCS=1", "OMPI_MCA_oob_tcp_if_include=lo")
	command.WaitDelay = time.Second
	return command
}

func lowrank(format string, arguments ...any) []string {
	return strings.Fields("lowrank " + fmt.Sprintf(format, arguments...))
}

func succeeds(t *testing.T, command *exec.Cmd) []byte {
	t.Helper()
	var messages strings.Builder
	command.Stderr = &messages
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, &messages)
	}
	return output
}

// unevenShards moves to a new folder, and writes three shards there, of which one is a single row.
func unevenShards(t *testing.T) {
	t.Chdir(t.TempDir())
	OK(t, os.Mkdir("shards", 0o700))
	m := Counts(Seeded(1), 6000, 1200, 30)
	for i, rows := range [][2]int{{0, 1}, {1, 400}, {400, 6000}} {
		OK(t, format.Write(fmt.Sprintf("shards/%d.npz", i), Must(m.SelectRows(indices.Range(rows[0], rows[1])))))
	}
}

func sameBytes(t *testing.T, a, b string) {
	t.Helper()
	if !slices.Equal(Must(os.ReadFile(a)), Must(os.ReadFile(b))) {
		t.Fatalf("%s and %s differ", a, b)
	}
}

func TestMPIReachesTheSVDAndRepeats(t *testing.T) {
	unevenShards(t)
	var optimum float64
	for processes := 1; processes <= 4; processes++ {
		var c experiments.Comparison
		OK(t, json.Unmarshal(succeeds(t, mpirun(t, processes, lowrank("compare shards -k 12 --weight tfidf --json --report page.html")...)), &c))
		r := c.Runs[0]
		if processes == 1 {
			optimum = r.SVDError
		}
		if Near(t, "error", r.AutoencoderError/optimum, 1, 1e-8); !r.Equivalent || c.Matrix.Rows != 6000 {
			t.Fatalf("in %d processes: %+v, %s", processes, c.Matrix, c.Verdict())
		}
		for _, path := range []string{"first", "second"} {
			succeeds(t, mpirun(t, processes, lowrank("train shards -k 12 --center --max-memory 200MiB -o %s", path)...))
		}
		sameBytes(t, "first", "second")
	}
	alone, together := succeeds(t, mpirun(t, 1, lowrank("inspect shards --json")...)), succeeds(t, mpirun(t, 4, lowrank("inspect shards --json")...))
	if facts := [2]matrixFacts{}; json.Unmarshal(alone, &facts[0]) != nil || json.Unmarshal(together, &facts[1]) != nil ||
		fmt.Sprintf("%.9v", facts[0]) != fmt.Sprintf("%.9v", facts[1]) {
		t.Fatalf("inspect gives\n%s\nand\n%s", alone, together)
	}
}

func TestMPIFaultsGiveOneMessage(t *testing.T) {
	unevenShards(t)
	OK(t, os.WriteFile("cut.npz", Must(os.ReadFile("shards/1.npz"))[:999], 0o600))
	for call, phrase := range map[string]string{
		"train shards cut.npz":                             "cut.npz",
		"train shards --optimizer sgd --learning-rate 1e6": "diverged",
		"train shards --max-memory 73MiB":                  "needs --max-memory",
		"train shards -o absent/model":                     "cannot write",
		"train shards --loss observed":                     "--loss observed does not run on several processes",
		"recommend shards/0.npz":                           "recommend does not run on several processes",
		"train shards --rnak 3":                            "unknown flag",
	} {
		command := mpirun(t, 3, lowrank("%s", call)...)
		output, _ := command.CombinedOutput()
		if command.ProcessState.ExitCode() < 1 || strings.Count(string(output), "lowrank: ") != 1 || !strings.Contains(string(output), phrase) {
			t.Errorf("%s ends with %v:\n%s", call, command.ProcessState, output)
		}
	}
}

func TestMPIResumesAfterAKill(t *testing.T) {
	unevenShards(t)
	call := lowrank("train shards -k 12 --batch-size 16 --epochs 6 --checkpoint-every 20ms -o")
	succeeds(t, mpirun(t, 3, append(call, "whole")...))

	killed := mpirun(t, 3, slices.Concat([]string{"sh", "-c", `echo $$ > pid$OMPI_COMM_WORLD_RANK; exec "$@"`, "sh"}, call, []string{"parts"})...)
	OK(t, killed.Start())
	for deadline := time.Now().Add(time.Minute); !exists("parts.checkpoint") && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	OK(t, syscall.Kill(Must(strconv.Atoi(strings.TrimSpace(string(Must(os.ReadFile("pid1")))))), syscall.SIGKILL))
	if _ = killed.Wait(); killed.ProcessState.ExitCode() < 1 || exists("parts") {
		t.Fatalf("after the kill, mpirun ends with %v", killed.ProcessState)
	}
	output, err := mpirun(t, 3, append(call, "parts", "--resume")...).CombinedOutput()
	if left := Must(filepath.Glob("parts.*")); err != nil || strings.Contains(string(output), "from the beginning") || left != nil {
		t.Fatalf("resuming ends with %v, and leaves %q:\n%s", err, left, output)
	}
	sameBytes(t, "whole", "parts")
}
