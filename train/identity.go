package train

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc64"
	"reflect"
	"strings"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/raw"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/descent"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// identity is the settings that a checkpoint must share with the run that resumes it.
type identity struct {
	Weighting, Optimizer, Activation        string
	Center, WatchAngle                      bool
	Rank, ExtraUnits, BatchSize, Epochs     int
	Smoothing, Tolerance, LearningRate, L2  float64
	Seed                                    uint64
	MemoryLimit                             int64
	Loss                                    string  `json:",omitempty"`
	Init                                    string  `json:",omitempty"` // a hash of the model to start from
	RowPower, ColumnPower, Dropout, Penalty float64 `json:",omitempty"`
	Network                                 string  `json:",omitempty"` // what it has beyond the plain one
	Descent                                 string  `json:",omitempty"`
	Weights                                 string  `json:",omitempty"` // those of a program's own parts
	Active                                  int     `json:",omitempty"`
	Processes                               int     `json:",omitempty"` // if there are several
}

// difference names the first setting in which now differs, or is empty.
func (id identity) difference(now identity) string {
	id.Processes, now.Processes = max(1, id.Processes), max(1, now.Processes)
	a, b := reflect.ValueOf(id), reflect.ValueOf(now)
	for i := range a.NumField() {
		if !a.Field(i).Equal(b.Field(i)) {
			return fmt.Sprintf("%s was %v and is now %v", a.Type().Field(i).Name, a.Field(i), b.Field(i))
		}
	}
	return ""
}

func (r *run) identity() identity {
	p, d := r.Plan, cmp.Or(r.Plan.Denoising, &model.Denoising{})
	id := identity{
		Weighting: string(p.Preparation.Weighting), Center: p.Preparation.Center, Smoothing: p.Preparation.Smoothing,
		RowPower: p.Preparation.RowPower, ColumnPower: p.Preparation.ColumnPower, MemoryLimit: r.Source.Matrix.MemoryLimit(),
		Activation: p.Network.Activation, Rank: p.Rank, ExtraUnits: p.ExtraUnits, Network: extras(p), Init: hashOf(r.settings.Init),
		Loss: p.Loss.Name, L2: p.L2, Dropout: d.Dropout, Penalty: d.Penalty,
		Optimizer: cmp.Or(p.Asked.Optimizer, string(Newton)), BatchSize: p.Asked.BatchSize, Epochs: p.Epochs,
		Tolerance: p.Tolerance, WatchAngle: p.WatchAngle, LearningRate: p.LearningRate, Seed: p.Seed, Active: p.Active,
	}
	if p.Descent != (model.Descent{}) {
		text, _ := json.Marshal(p.Descent) // it is plain values
		id.Descent = string(text)
	}
	if len(p.Layers) > 0 { // they serve only a linear start, which older checkpoints did not have
		id.ExtraUnits = max(0, r.settings.ExtraUnits)
	}
	if r.Source.Processes != nil {
		id.Processes = r.Source.Processes.Size()
	}
	if p.Network.Own != nil || r.settings.ownLoss() != nil {
		outline, _ := descent.Outline(&r.Run, r.Source.Cols, p.Rank) // the optimiser reports a fault in them
		id.Weights = fmt.Sprint(outline.Weights)
	}
	return id
}

// version is the least format version that can hold a checkpoint with this identity.
func (id identity) version() int {
	switch {
	case id.Weights != "" || id.Descent != "" || id.Active > 0:
		return 3
	case id.Loss != "" || id.Network != "" || id.RowPower != 0 || id.ColumnPower != 0 || id.Processes != 0:
		return 2
	}
	return 1
}

// extras describes the settings of the network and its descent, unless all are the plain ones. Saved
// checkpoints have this very text.
func extras(p stage.Plan) string {
	scale, momentum := cmp.Or(p.InitScale, 1), *cmp.Or(p.Momentum, new(defaultMomentum))
	plain := p.Network.TwoMatrices() || p.Method.Activation != ""
	if plain && !p.Tied && !p.Preparation.Scale && scale == 1 && momentum == defaultMomentum {
		return ""
	}
	return fmt.Sprintf("{Bias:%v Tied:%v Layers:%v}, scaled columns %v, init scale %g, momentum %g",
		p.Bias, p.Tied, p.Layers, p.Preparation.Scale, scale, momentum)
}

func hashOf(network *model.Autoencoder) string {
	if network == nil {
		return ""
	}
	return fmt.Sprintf("model %x",
		crc64.Checksum(raw.Bytes(kernel.FromGonum(network.Decoder).Contiguous().Data), crc64.MakeTable(crc64.ECMA)))
}

// fingerprint hashes the weighted matrix, once.
func (r *run) fingerprint() (string, error) {
	if r.checkpoints.fingerprint != "" {
		return r.checkpoints.fingerprint, nil
	}
	hash := crc64.New(crc64.MakeTable(crc64.ECMA))
	err := r.Source.Matrix.EachRow(func(_ int, columns []int32, values []float64) {
		for _, b := range [][]byte{raw.Bytes([]int64{int64(len(values))}), raw.Bytes(columns), raw.Bytes(values)} {
			_, _ = hash.Write(b) // a hash cannot fail
		}
	})
	if err != nil {
		return "", err
	}
	parts, err := processes.Gather(r.Source.Processes, fmt.Sprintf("%dx%d:%x", r.Source.Own, r.Source.Cols, hash.Sum64()))
	r.checkpoints.fingerprint = strings.Join(parts, " ")
	return r.checkpoints.fingerprint, err
}
