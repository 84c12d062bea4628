package train_test

import (
	"cmp"
	"os"
	"strings"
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

// version3Runs have in testdata their model, its output, and a checkpoint from their third epoch.
var version3Runs = map[string]struct {
	rank     int
	settings train.Settings
}{
	"sparse": {8, train.Settings{Architecture: model.Architecture{Active: 2}, Epochs: 6, BatchSize: 5}},
	"own":    {2, train.Settings{Network: savedNetwork, Epochs: 6, BatchSize: 5}},
	"muon":   {6, train.Settings{Optimizer: train.Muon, Architecture: model.Architecture{Layers: []int{3}}, Epochs: 6, BatchSize: 5}},
	"direct": {2, train.Settings{Loss: train.Denoising, Denoising: &model.Denoising{Dropout: 0.5, Penalty: 1, Neighbors: 2}, Epochs: 6, Tolerance: 1e-12}},
	"bounds": {2, train.Settings{Loss: train.Observed, Epochs: 6}},
}

func version3Rows() *mat.Dense {
	return Cells(12, 5, func(i, j int) float64 { return float64((i*(j+2) + j*j) % 7 * (1 + j*j)) })
}

func TestEachPartOfFormatVersion3(t *testing.T) {
	x := version3Rows()
	for name, run := range version3Runs {
		path, s := "testdata/v3-"+name, run.settings
		want, _, err := format.Read(path+".npy", nil)
		OK(t, err)
		old := Must(model.LoadWith(path+".safetensors", model.Definitions{Network: s.Network}))
		Same(t, name+": the saved model's output", Must(old.Reconstruct(t.Context(), x)), want, 1e-10)
		if !strings.Contains(saved(t, old), `"format_version":"3"`) {
			t.Errorf("%s: the model is not of version 3", name)
		}
		if name == "sparse" {
			Same(t, "the remembered codes", old.SparseCodes, Must(old.Encode(t.Context(), x)), 1e-10)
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
