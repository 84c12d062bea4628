//go:build !race

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lowrank-go/lowrank/data/format"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
)

// underUlimit runs a call with 3 GB of addresses, and returns its messages.
func underUlimit(t *testing.T, call string) string {
	command := exec.CommandContext(t.Context(), "sh", "-c", "ulimit -v 3000000; exec lowrank "+call+" >/dev/null")
	command.Env = append(os.Environ(), "GOMAXPROCS=2")
	printed, _ := command.CombinedOutput() // a refusal is what is expected
	return string(printed)
}

func TestWhatWouldExhaustTheMemoryIsRefused(t *testing.T) {
	counts := filepath.Join(t.TempDir(), "counts.npz")
	OK(t, format.Write(counts, Counts(Seeded(1), 20000, 2000, 20)))
	for call, phrase := range map[string]string{
		"derive --top 0 -k 2 " + counts:                                   "cells qualify",
		"inspect testdata/parquet/repeated-text.parquet --row-labels yes": "reading the rest would need",
		"inspect testdata/parquet/long-text.parquet":                      `a page of the column "name" would need`,
	} {
		if printed := underUlimit(t, call); !strings.Contains(printed, phrase) {
			t.Errorf("%s: %.300s", call, printed)
		}
	}
}

func TestNonlinearNetworksStayWithinTheMemoryLimit(t *testing.T) {
	counts := filepath.Join(t.TempDir(), "counts.npz")
	OK(t, format.Write(counts, Counts(Seeded(1), 9000, 2000, 20)))
	for flags, limit := range map[string]int{"--activation relu": 84, "--layers 64 --bias": 100} {
		// The peak that wait4 reports would count this process's pages at the fork.
		command := exec.CommandContext(t.Context(), "lowrank", strings.Fields(fmt.Sprintf("train %s --epochs 1 --max-memory %dMiB %s", counts, limit, flags))...)
		OK(t, command.Start())
		peak, line := 0, regexp.MustCompile(`VmHWM:\s*(\d+)`)
		for ; ; time.Sleep(time.Millisecond) {
			match := line.FindSubmatch(Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", command.Process.Pid))))
			if match == nil { // it has ended
				break
			}
			peak = Must(strconv.Atoi(string(match[1]))) >> 10
		}
		OK(t, command.Wait())
		if peak == 0 || peak > limit {
			t.Errorf("%s takes %d MiB of %d", flags, peak, limit)
		}
	}
}
