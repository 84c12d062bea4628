package model_test

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
)

func firstColumn() *model.Autoencoder {
	network := Must(model.New(model.Recipe{}, 2, 1, map[string]*mat.Dense{"encoder": mat.NewDense(2, 1, []float64{1, 0})}))
	network.SingularValues, network.ColumnLabels = []float64{1}, []string{"x", "y"}
	return network
}

func TestRememberMoreKeepsTheEarlierRows(t *testing.T) {
	network := firstColumn()
	for _, rows := range [][]string{{"a", "b"}, {"c", "a"}} {
		x := Cells(2, 2, func(i, _ int) float64 { return float64(1 + i + 10*len(rowLabels(network))) })
		OK(t, network.RememberMore(t.Context(), Must(Stored(x, 0).WithLabels(rows, nil))))
	}
	if Same(t, "codes", network.Codes.T(), Vector(22, 2, 21), 0); !slices.Equal(rowLabels(network), []string{"a", "b", "c"}) {
		t.Fatal(rowLabels(network))
	}
}

func TestEncodingAStreamedMatrixLeavesNoFileOpen(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // the collector would close them
	m := Must(Stored(Vector(3, 4), 1<<30).WithLabels(nil, []string{"y", "x"}))
	defer m.Close()
	before, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		t.Skip("open files cannot be counted here")
	}
	for range 20 {
		Same(t, "code", Must(firstColumn().Encode(t.Context(), m)), Vector(4), 0)
		Near(t, "error", Must(firstColumn().SquaredError(t.Context(), m)), 9, 0)
	}
	if after := Must(os.ReadDir("/proc/self/fd")); len(after) > len(before) {
		t.Fatalf("%d more files are open", len(after)-len(before))
	}
}

func TestEveryFlippedBitOfAModelIsRefusedOrHarmless(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model")
	OK(t, firstColumn().Save(path))
	whole, passed := Must(os.ReadFile(path)), 0
	for bit := range 8 * len(whole) {
		flipped := bytes.Clone(whole)
		flipped[bit/8] ^= 1 << (bit % 8)
		OK(t, os.WriteFile(path, flipped, 0o600))
		loaded, err := model.Load(path)
		if err != nil {
			continue
		}
		OK(t, loaded.Save(path))
		if passed++; !bytes.Equal(Must(os.ReadFile(path)), whole) {
			t.Fatalf("a flip of bit %d changed the model in silence", bit)
		}
	}
	t.Logf("%d of %d flips were harmless", passed, 8*len(whole))
}
