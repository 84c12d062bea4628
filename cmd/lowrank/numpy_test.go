//go:build long

package main

import (
	"cmp"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data/format"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
)

// readModel stands in for the safetensors package, so that the test needs only NumPy.
const readModel = `
import sys
raw = open("model", "rb").read()
end = 8 + int.from_bytes(raw[:8], "little")
header = json.loads(raw[8:end])
metadata = header.pop("__metadata__")
model = {name: np.frombuffer(raw[end:][slice(*t["data_offsets"])], {"F64": "<f8", "I32": "<i4"}[t["dtype"]]).reshape(t["shape"]) for name, t in header.items()}
np.save("numpy.npy", reconstruct(model, metadata, np.load("new.npy")))
`

// The variable PYTHON names an interpreter that has NumPy.
func TestLongTheDocsNumPyCodeRebuildsEveryKindOfModel(t *testing.T) {
	page := string(Must(os.ReadFile("../../docs/model-files.md")))
	code := regexp.MustCompile("(?s)```python\n(import json.*?)```").FindStringSubmatch(page)[1]
	t.Chdir(t.TempDir())
	rows := mat.DenseCopyOf(Counts(Seeded(2), 12, 20, 15))
	rows.SetRow(3, make([]float64, 20))
	OK(t, format.Write("rows.npy", Counts(Seeded(1), 80, 20, 15)))
	OK(t, format.Write("new.npy", Stored(rows, 0)))
	for _, flags := range []string{
		"", "--weight binary --center", "--weight log --scale --center", "--weight tfidf --l2 0.1", "--weight ppmi --row-power 0.5 --column-power 0.25",
		"--activation relu", "--activation hidden-relu --tied", "--activation hidden-tanh --bias", "--activation hidden-sigmoid --layers 7",
		"--layers 9x6 --bias", "--layers 9 --bias --scale", "--layers 9 --tied --row-power 1 --column-power 0.5", "--bias --optimizer adam",
		"--layers 9 --bias --activation sigmoid", "--layers 9 --bias --activation relu", "--loss denoising", "--loss observed",
		"--active 2", "--active 1 --weight log --scale", "--loss multinomial", "--loss multinomial --layers 9 --weight tfidf", "--loss bernoulli --weight binary --tied",
		"--neighbors 4",
	} {
		command := "lowrank train rows.npy -k 3 --epochs 20 -o model "
		if strings.Contains(flags, "neighbors") {
			command = "lowrank recommend rows.npy -k 3 --save model "
		}
		runDocumented(t, ".", strings.TrimSpace(command+flags))
		runDocumented(t, ".", "lowrank encode model new.npy --reconstruct -o ours.npy")
		if printed, err := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("PYTHON"), "python3"), "-c", code+readModel).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", flags, err, printed)
		}
		read := func(path string) mat.Matrix {
			m, _, err := format.Read(path, nil)
			OK(t, err)
			return m
		}
		Same(t, "the output of "+flags, read("numpy.npy"), read("ours.npy"), 1e-9)
	}
}
