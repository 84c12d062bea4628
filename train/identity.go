package train

import (
	"cmp"
	"fmt"
	"hash/crc64"
	"reflect"
	"strings"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/raw"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/model"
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
	Processes                               int     `json:",omitempty"` // if there are several
}

// difference names the first setting in which now differs, or is empty.
func (then identity) difference(now identity) string {
	then.Processes, now.Processes = max(1, then.Processes), max(1, now.Processes)
	a, b := reflect.ValueOf(then), reflect.ValueOf(now)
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
		string(p.Preparation.Weighting), string(cmp.Or(r.settings.Optimizer, Newton)), string(p.Activation), p.Preparation.Center, p.WatchAngle,
		p.Rank, p.ExtraUnits, r.settings.BatchSize, p.Epochs, p.Preparation.Smoothing, p.Tolerance, p.LearningRate, p.L2,
		p.Seed, r.Source.Matrix.MemoryLimit(), p.Loss, hashOf(r.settings.Init),
		p.Preparation.RowPower, p.Preparation.ColumnPower, d.Dropout, d.Penalty, r.settings.extras(), 0,
	}
	if t := r.Source.Processes; t != nil {
		id.Processes = t.Size()
	}
	return id
}

// extras describes the settings of the network and its descent that are not the plain ones.
func (s *Settings) extras() string {
	describe := func(s *Settings) string {
		return fmt.Sprintf("%+v, scaled columns %v, init scale %g, momentum %g", s.Architecture, s.Preparation.Scale, cmp.Or(s.InitScale, 1), *cmp.Or(s.Momentum, new(defaultMomentum)))
	}
	if text := describe(s); text != describe(&Settings{}) || !s.plain() {
		return text
	}
	return ""
}

func hashOf(network *model.Autoencoder) string {
	if network == nil {
		return ""
	}
	return fmt.Sprintf("model %x", crc64.Checksum(raw.Bytes(kernel.FromGonum(network.Decoder).Contiguous().Data), crc64.MakeTable(crc64.ECMA)))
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
