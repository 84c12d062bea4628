package train_test

import (
	"cmp"
	"os"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/data/format"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/model/graph"
	"github.com/lowrank-go/lowrank/train"
)

var savedNetwork = &graph.Network{
	Encode: func(g *graph.Graph) *gorgonia.Node { return g.Tanh(g.Project(g.Weights("in", g.Columns(), g.Rank()))) },
	Decode: func(g *graph.Graph, codes *gorgonia.Node) *gorgonia.Node {
		return g.MulTransposed(codes, g.Weights("out", g.Columns(), g.Rank()))
	},
}

// savedRuns have in testdata their model, its output, and a checkpoint from their third epoch.
var savedRuns = map[string]struct {
	rank     int
	settings train.Settings
}{
	"v3-sparse": {8, train.Settings{Active: 2, Epochs: 6, BatchSize: 5}},
	"v3-own":    {2, train.Settings{Network: savedNetwork, Epochs: 6, BatchSize: 5}},
	"v3-muon":   {6, train.Settings{Optimizer: train.Muon, Layers: []int{3}, Epochs: 6, BatchSize: 5}},
	"v3-direct": {2, train.Settings{Loss: train.Denoising, Dropout: new(0.5), Penalty: new(1.0), Neighbors: 2, Epochs: 6, Tolerance: 1e-12}},
	"v3-bounds": {2, train.Settings{Loss: train.Observed, Epochs: 6}},
	"v4-deep":   {2, train.Settings{Layers: []int{4}, Bias: true, Center: true, Validation: new(0.25), Epochs: 6, BatchSize: 5}},
}

func savedRows() *mat.Dense {
	return Cells(12, 5, func(i, j int) float64 { return float64((i*(j+2) + j*j) % 7 * (1 + j*j)) })
}

func TestEachPartOfFormatVersions3And4(t *testing.T) {
	x := savedRows()
	for name, run := range savedRuns {
		path, s := "testdata/"+name, run.settings
		want, _, err := format.Read(path+".npy", nil)
		OK(t, err)
		old := Must(model.LoadWith(path+".safetensors", model.Definitions{Network: s.Network}))
		Same(t, name+": the saved model's output", Must(old.Reconstruct(t.Context(), x)), want, 1e-10)
		migrated := Must(model.LoadWith(File(t, "model", saved(t, old)), model.Definitions{Network: s.Network}))
		Same(t, name+": the output once it is saved anew", Must(migrated.Reconstruct(t.Context(), x)), want, 1e-10)
		if name == "v3-sparse" {
			Same(t, "the remembered codes", old.Codes, Must(old.Encode(t.Context(), x)), 1e-10)
		}

		first := 0
		s.OnEpoch = func(p train.Progress) { first = cmp.Or(first, p.Epoch) }
		s.Checkpoint = train.Checkpoint{Path: File(t, "checkpoint", string(Must(os.ReadFile(path+".checkpoint")))), Resume: true}
		resumed := Must(train.Fit(t.Context(), x, run.rank, &s))
		Same(t, name+": the resumed run's output", Must(resumed.Reconstruct(t.Context(), x)), want, 1e-2)
		if first < 3 {
			t.Errorf("%s started again", name)
		}
	}
}
