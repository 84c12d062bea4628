package main

import (
	"io"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/data/format"
	. "github.com/lowrank-go/lowrank/internal/testkit"
)

func TestWithoutPythonEveryMatrixGetsARow(t *testing.T) {
	var out, notices strings.Builder
	if err := run(t.Context(), []string{"--scale=0.02", "--repeats=1", "--python", filepath.Join(t.TempDir(), "none")}, &out, &notices); err != nil {
		t.Fatal(err)
	}
	if strings.Count(out.String(), " epochs | - | ") != len(ownJobs(1)) || !strings.Contains(notices.String(), "no peer's column") {
		t.Errorf("printed:\n%s%s", &out, &notices)
	}
}

func TestFilesAreNamedWithTheirRanks(t *testing.T) {
	path := filepath.Join(t.TempDir(), "noise.npy")
	if err := format.Write(path, Random(Seeded(1), 50, 30, 1)); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := run(t.Context(), []string{"--python=", path + ":4:center"}, &out, io.Discard); err != nil || !strings.Contains(out.String(), "| noise, centred | 50 x 30, 1.5k | 4 | - |") {
		t.Errorf("%v, after:\n%s", err, &out)
	}
	if err := run(t.Context(), []string{path}, io.Discard, io.Discard); err == nil {
		t.Error("a file without a rank was taken")
	}
}

func TestAFasterPeerThatMissesTheToleranceDoesNotCount(t *testing.T) {
	attempts := []attempt{{"slow", 3, 100}, {"rough", 1, 100.001}, {"quick", 2, 100.00001}}
	best, seconds, err := fastestWithin(attempts, 100)
	if best != "quick" || seconds != 2 || err != nil {
		t.Errorf("%s in %g s, %v", best, seconds, err)
	}
	if _, _, err := fastestWithin(attempts, 99); err == nil {
		t.Error("a peer counted that missed the tolerance")
	}
	if got := (row{peer: best, peerSeconds: []float64{2, 9, 4}, autoencoder: []float64{1}, svd: []float64{1, 3}}).String(); !strings.HasSuffix(got, "quick, 4 s | 1 s, 0 epochs | 0.25 | 2 s | 0.50 |") {
		t.Errorf("row %s", got)
	}
}

func TestEveryNetworkGetsARow(t *testing.T) {
	var out strings.Builder
	OK(t, run(t.Context(), []string{"--networks", "--scale=0.01", "--repeats=1", "--python="}, &out, io.Discard))
	if strings.Count(out.String(), " s | - | - | ") != 4 {
		t.Errorf("printed:\n%s", &out)
	}
}

func TestScalingHasMeasuredTimesAndCeilingsForEveryRun(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	path := filepath.Join(t.TempDir(), "noise.npy")
	OK(t, format.Write(path, Random(Seeded(1), 50, 30, 1)))
	var out strings.Builder
	OK(t, run(t.Context(), []string{"--scaling", "--scale=0.01", "--repeats=1", path + ":4"}, &out, io.Discard))
	const heading, runs = "| measured on 1 | measured on 2 | measured on 3 | ceiling on 8 | ceiling on 16 | ceiling on 64 |", 7
	text := out.String()
	if !strings.Contains(text, heading) || strings.Count(text, " s |") != 3*runs || strings.Count(text, " x |") != 3*runs {
		t.Errorf("printed:\n%s", text)
	}
}
