//go:build long

package main

import (
	"cmp"
	"fmt"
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

// python runs the interpreter that the variable PYTHON names. It needs numpy, onnx, onnxruntime and safetensors.
func python(t *testing.T, code string) {
	t.Helper()
	if printed, err := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("PYTHON"), "python3"), "-c", code).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
}

const checkExports = `
import glob, numpy as np, onnx, onnxruntime
rows = np.load("new.npy").astype("float32")
for path in glob.glob("*.onnx"):
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    for height in 1, len(rows):
        for name, got in zip(("codes", "reconstruction"), session.run(["codes", "reconstruction"], {"rows": rows[:height]})):
            want = np.load(f"{path}.{name}.npy")
            assert abs(got - want[:height]).max() <= 1e-4 * abs(want).max(), (open(path + ".flags").read(), name, height)
    holed = rows[:2].copy()
    holed[0, 3] = np.nan
    assert all(np.isnan(out[0]).all() and np.isfinite(out[1]).all() for out in session.run(None, {"rows": holed})), path
`

func TestLongONNXRuntimeRunsEveryKindOfModel(t *testing.T) {
	t.Chdir(t.TempDir())
	rows := mat.DenseCopyOf(Counts(Seeded(2), 1000, 20, 15))
	rows.SetRow(3, make([]float64, 20))
	OK(t, format.Write("rows.npy", Counts(Seeded(1), 80, 20, 15)))
	OK(t, format.Write("new.npy", Stored(rows, 0)))
	for i, flags := range []string{
		"", "--weight binary --center", "--weight log --scale --center", "--weight tfidf --l2 0.1", "--weight lognorm",
		"--weight ppmi --row-power 0.5 --column-power 0.25", "--activation relu", "--activation hidden-relu --tied",
		"--activation hidden-tanh --bias", "--activation hidden-sigmoid --layers 7", "--layers 9x6 --bias", "--layers 9 --bias --scale",
		"--layers 9 --tied --row-power 1 --column-power 0.5", "--bias --optimizer adam", "--layers 9 --bias --activation sigmoid",
		"--loss denoising", "--neighbors 4", "--active 2", "--active 1 --weight log --scale", "--loss multinomial", "--loss poisson",
		"--loss multinomial --layers 9 --weight tfidf", "--loss bernoulli --weight binary --tied", "--variational --scale",
		"--variational --layers 9 --loss poisson", "--noise 1", "--ordered --layers 9", "--nonnegative --optimizer adam",
	} {
		command, name := "lowrank train rows.npy -k 3 --epochs 20 -o model ", fmt.Sprint(i, ".onnx")
		if strings.Contains(flags, "neighbors") {
			command = "lowrank recommend rows.npy -k 3 --save model "
		}
		runDocumented(t, ".", strings.TrimSpace(command+flags))
		runDocumented(t, ".", "lowrank encode model new.npy -o "+name+".codes.npy")
		runDocumented(t, ".", "lowrank encode model new.npy --reconstruct -o "+name+".reconstruction.npy")
		runDocumented(t, ".", "lowrank export model -o "+name)
		OK(t, os.WriteFile(name+".flags", []byte(flags), 0o600))
	}
	python(t, checkExports)
}

func TestLongTheDocsPythonGivesTheCodes(t *testing.T) {
	page := string(Must(os.ReadFile("../../docs/model-files.md")))
	t.Chdir(t.TempDir())
	OK(t, format.Write("rows.npy", Counts(Seeded(1), 80, 20, 15)))
	runDocumented(t, ".", "lowrank train rows.npy -k 3 --center --scale -o model.safetensors")
	runDocumented(t, ".", "lowrank export model.safetensors -o model.onnx")
	runDocumented(t, ".", "lowrank encode model.safetensors rows.npy -o codes.npy")
	runDocumented(t, ".", "lowrank encode model.safetensors rows.npy --reconstruct -o rebuilt.npy")
	blocks := regexp.MustCompile("(?s)```python\n(.*?)```").FindAllStringSubmatch(page, -1)
	Near(t, "blocks", float64(len(blocks)), 2, 0)
	for _, block := range blocks {
		python(t, block[1]+`assert abs(codes - np.load("codes.npy")).max() + abs(reconstruction - np.load("rebuilt.npy")).max() < 1e-3`)
	}
}
