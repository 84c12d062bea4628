package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
)

//go:embed peer.py
var script string

// peer is the fastest of the script's solvers that reaches the tolerance on one job.
type peer struct {
	python, folder, best string
	arguments            []string
	optimum              float64
}

type attempt struct {
	Solver         string
	Seconds, Error float64
}

func checkPeer(ctx context.Context, python, module string) error {
	if err := exec.CommandContext(ctx, python, "-c", "import "+module).Run(); err != nil {
		return fmt.Errorf("%s cannot import %s: %w", python, module, err)
	}
	return nil
}

// newPeer tries every solver once.
func newPeer(ctx context.Context, python string, j job, m *data.Matrix, optimum float64) (p *peer, err error) {
	folder, err := os.MkdirTemp("", "lowrank-benchmark")
	if err != nil {
		return nil, err
	}
	path := filepath.Join(folder, "matrix.npz")
	p = &peer{python: python, folder: folder, optimum: optimum,
		arguments: []string{"-c", script, path, strconv.Itoa(j.rank), strconv.FormatBool(j.center)}}
	if err = format.Write(path, m); err == nil {
		p.best, _, err = p.fastest(ctx)
	}
	if err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func (p *peer) time(ctx context.Context) (float64, error) {
	_, seconds, err := p.fastest(ctx, p.best)
	return seconds, err
}

// fastest runs the named solvers, or else all.
func (p *peer) fastest(ctx context.Context, solvers ...string) (best string, seconds float64, err error) {
	command := exec.CommandContext(ctx, p.python, append(p.arguments, solvers...)...)
	command.Stderr = os.Stderr
	printed, err := command.Output()
	if err != nil {
		return "", 0, fmt.Errorf("%s: %w", p.python, err)
	}
	var attempts []attempt
	if err := json.Unmarshal(printed, &attempts); err != nil {
		return "", 0, err
	}
	return fastestWithin(attempts, p.optimum)
}

func fastestWithin(attempts []attempt, optimum float64) (best string, seconds float64, err error) {
	seconds = math.Inf(1)
	for _, a := range attempts {
		if a.Seconds < seconds && withinTolerance(a.Solver, a.Error, optimum) == nil {
			best, seconds = a.Solver, a.Seconds
		}
	}
	if best == "" {
		err = errors.New("no peer reached the tolerance")
	}
	return best, seconds, err
}

func (p *peer) close() { _ = os.RemoveAll(p.folder) }
