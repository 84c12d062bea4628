package main

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/internal/holdout"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

//go:embed torch_peer.py
var torchScript string

const networksHeading = "| network | rows x columns | epochs | PyTorch | lowrank | ratio | held-out loss, of PyTorch's | share of peak |\n" +
	"| --- | --- | --- | --- | --- | --- | --- | --- |\n"

// networkJob is a network that gradient descent trains. The peer's script reads its exported fields.
type networkJob struct {
	Rank, Active, Epochs int
	Layers               []int

	name  string
	share float64 // of the matrix's rows
	load  func() (*data.Matrix, error)
}

func networkJobs(o options) []networkJob {
	scaled := func(n int) int { return max(16, int(o.scale*float64(n))) }
	fileOr := func(path string, own func() (*data.Matrix, error)) func() (*data.Matrix, error) {
		if path == "" {
			return own
		}
		return func() (*data.Matrix, error) { return readMatrix(path) }
	}
	pictures := fileOr(o.pictures, func() (*data.Matrix, error) { return strokes(scaled(60000)) })
	counts := fileOr(o.counts, func() (*data.Matrix, error) { return topicCounts(scaled(7600), scaled(3400), 25) })
	vectors := fileOr(o.vectors, func() (*data.Matrix, error) { return mixtures(scaled(30000)) })
	return []networkJob{
		{name: "one layer a side", share: 1, load: pictures, Rank: 30, Layers: []int{scaled(256)}, Epochs: 10},
		{name: "three layers a side", share: 0.25, load: pictures, Rank: 30,
			Layers: []int{scaled(1000), scaled(500), scaled(250)}, Epochs: 6},
		{name: "multinomial", share: 1, load: counts, Rank: 16, Epochs: 15},
		{name: "sparse code", share: 1, load: vectors, Rank: scaled(1024), Active: 8, Epochs: 20},
	}
}

// mixtures are vectors that each add up a few of many directions.
func mixtures(count int) (*data.Matrix, error) {
	const width, directions, mixed = 100, 2000, 10
	rng := rand.New(rand.NewPCG(1, 3))
	parts, vectors := linalg.Uniform[float64](directions, width, rng), kernel.NewDense[float64](count, width)
	for i := range count {
		for range mixed {
			kernel.Axpy(vectors.Row(i), rng.ExpFloat64(), parts.Row(int(directions*rng.Float64()*rng.Float64())), vectors.Row(i))
		}
	}
	return data.From(kernel.ToGonum(vectors))
}

func (j networkJob) settings() *train.Settings {
	s := &train.Settings{Optimizer: train.Adam, Epochs: j.Epochs, Seed: 1,
		Bias: true, Layers: j.Layers, Active: j.Active}
	switch {
	case j.Layers != nil:
		s.Activation, s.Start, s.Validation = model.Sigmoid, "random", new(0.0) // as the peer trains
	case j.Active == 0:
		s.Loss = train.Multinomial
	}
	return s
}

// operations counts the multiplications and additions of the run's products, were they all dense: each
// layer's, and its two gradients.
func (j networkJob) operations(rows, columns int) float64 {
	sizes, weights := slices.Concat([]int{columns}, j.Layers, []int{j.Rank}), 0
	for depth, size := range sizes[1:] {
		weights += 2 * sizes[depth] * size
	}
	return 2 * float64(3*weights-columns*sizes[1]) * float64(rows*j.Epochs) // the rows themselves need no gradient
}

// peak is the operations a second of a large product, on all threads.
func peak() float64 {
	const side, tries = 768, 5
	a := linalg.Uniform[float32](side, side, rand.New(rand.NewPCG(1, 4)))
	product, best := kernel.NewDense[float32](side, side), 0.0
	for range tries {
		start := time.Now()
		kernel.Gemm(product, 1, a, a, 0)
		best = max(best, 2*side*side*side/time.Since(start).Seconds())
	}
	return best
}

func (j networkJob) rows() (*data.Matrix, error) {
	m, err := j.load()
	if err != nil {
		return nil, err
	}
	count, _ := m.Dims()
	return m.SelectRows(indices.Range(0, int(j.share*float64(count))))
}

// split holds out a fifth of the job's rows.
func (j networkJob) split() (rows, held *data.Matrix, err error) {
	m, err := j.rows()
	if err != nil {
		return nil, nil, err
	}
	rows, held, _, err = holdout.Rows(m, 0.2, 1)
	return rows, held, err
}

// measure runs the two sides in turn, and returns a row of the table.
func (j networkJob) measure(ctx context.Context, o options) (string, error) {
	rows, held, err := j.split()
	if err != nil {
		return "", err
	}
	var ours, theirs []float64
	var loss float64
	var peer attempt
	for range o.repeats {
		runtime.GC()
		network, err := train.Fit(ctx, rows, j.Rank, j.settings())
		if err != nil {
			return "", err
		}
		ours = append(ours, network.Training.Seconds)
		loss, err = network.Loss(ctx, held)
		if err == nil && o.python != "" {
			peer, err = j.runPeer(ctx, o.python, rows, held)
			theirs = append(theirs, peer.Seconds)
		}
		if err != nil {
			return "", err
		}
	}
	height, width := rows.Dims()
	beside := fmt.Sprintf("- | %.3g s | - | -", median(ours))
	if theirs != nil {
		beside = fmt.Sprintf("%.3g s | %.3g s | %.2f | %.2f", median(theirs),
			median(ours), median(ours)/median(theirs), loss/peer.Error)
	}
	shareOfPeak := j.operations(height, width) / median(ours) / peak()
	return fmt.Sprintf("| %s | %d x %d | %d | %s | %.2f |", j.name, height, width, j.Epochs, beside, shareOfPeak), nil
}

func (j networkJob) runPeer(ctx context.Context, python string, rows, held *data.Matrix) (result attempt, err error) {
	folder, err := os.MkdirTemp("", "lowrank-benchmark")
	if err != nil {
		return result, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	rowsPath, heldPath := filepath.Join(folder, "rows.npy"), filepath.Join(folder, "held.npy")
	description, err := json.Marshal(j)
	if err = cmp.Or(err, format.Write(rowsPath, rows), format.Write(heldPath, held)); err != nil {
		return result, err
	}
	command := exec.CommandContext(ctx, python, "-c", torchScript, rowsPath, heldPath, string(description))
	command.Stderr = os.Stderr
	printed, err := command.Output()
	if err != nil {
		return result, fmt.Errorf("%s: %w", python, err)
	}
	err = json.Unmarshal(printed, &result)
	return result, err
}
