package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc64"
	"reflect"
	"time"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/kernel/tensorfile"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/raw"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

var checkpointFormat = tensorfile.Format{Kind: "checkpoint", Version: 2}

// checkpointer times a run's checkpoints.
type checkpointer struct {
	due         time.Time
	fingerprint string
	failing     bool
}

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
}

func (r *run) identity() identity {
	p, d := r.Plan, cmp.Or(r.Plan.Denoising, &model.Denoising{})
	return identity{
		string(p.Preparation.Weighting), string(cmp.Or(r.settings.Optimizer, Newton)), string(p.Activation), p.Preparation.Center, p.WatchAngle,
		p.Rank, p.ExtraUnits, r.settings.BatchSize, p.Epochs, p.Preparation.Smoothing, p.Tolerance, p.LearningRate, p.L2,
		p.Seed, r.Source.Matrix.MemoryLimit(), p.Loss, hashOf(r.settings.Init),
		p.Preparation.RowPower, p.Preparation.ColumnPower, d.Dropout, d.Penalty, r.settings.extras(),
	}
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
	r.checkpoints.fingerprint = fmt.Sprintf("%dx%d:%x", r.Source.Rows, r.Source.Cols, hash.Sum64())
	return r.checkpoints.fingerprint, err
}

// checkpoint saves the state if that is due or the context has ended, and returns the context's error.
// A run that can go on does so even if the file cannot be written.
func (r *run) checkpoint(ctx context.Context, o stage.Optimizer) error {
	options, ended := r.settings.Checkpoint, ctx.Err()
	every := cmp.Or(options.Every, 10*time.Second)
	if r.checkpoints.due.IsZero() {
		r.checkpoints.due = time.Now().Add(every)
	}
	if options.Path == "" || ended == nil && time.Now().Before(r.checkpoints.due) {
		return ended
	}
	fingerprint, err := r.fingerprint()
	if err != nil {
		return err
	}
	format := checkpointFormat
	if id := r.identity(); id.Loss == "" && id.Network == "" && id.RowPower == 0 && id.ColumnPower == 0 {
		format.Version = 1
	}
	f := tensorfile.New(format)
	tensorfile.PutJSON(f, "data", fingerprint)
	tensorfile.PutJSON(f, "settings", r.identity())
	tensorfile.PutJSON(f, "position", r.At)
	o.Save(f)
	err = f.Save(options.Path)
	if err != nil && ended != nil {
		return errors.Join(ended, err)
	}
	if err != nil && !r.checkpoints.failing {
		r.notice(err.Error() + "; training goes on without that checkpoint")
	}
	r.checkpoints.due, r.checkpoints.failing = time.Now().Add(every), err != nil
	return ended
}

// resume opens the checkpoint, if one is asked for, and moves the run to its position.
func (r *run) resume() (*tensorfile.File, error) {
	path := r.settings.Checkpoint.Path
	if !r.settings.Checkpoint.Resume {
		return nil, nil
	}
	f, err := tensorfile.Open(path, checkpointFormat)
	if err != nil {
		return nil, err
	}
	var data string
	var settings identity
	tensorfile.GetJSON(f, "data", &data)
	tensorfile.GetJSON(f, "settings", &settings)
	tensorfile.GetJSON(f, "position", &r.At)
	if err := stage.Intact(f, min(r.At.Epoch, r.At.Batch, r.At.BatchSize, r.At.AddedUnits) >= 0); err != nil {
		return nil, err
	}
	const cure = "resume with the same, or start again without resuming"
	then, now := reflect.ValueOf(settings), reflect.ValueOf(r.identity())
	for i := range then.NumField() {
		if !then.Field(i).Equal(now.Field(i)) {
			return nil, fault.Errorf(ErrOtherRun, "%s was made with other settings (%s was %v and is now %v); %s",
				path, then.Type().Field(i).Name, then.Field(i), now.Field(i), cure)
		}
	}
	fingerprint, err := r.fingerprint()
	if err == nil && fingerprint != data {
		err = fault.Errorf(ErrOtherRun, "%s was made from other data; %s", path, cure)
	}
	if r.At.BatchSize == 0 && r.Source.Matrix.MemoryLimit() > 0 {
		r.At.BatchSize = r.unrecordedBatchSize()
	}
	r.historySeconds = make([]float64, len(r.At.History))
	return f, err
}
