package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/safetensors"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

var checkpointFormat = safetensors.Format{Kind: "checkpoint", Version: 2}

// checkpointer times a run's checkpoints.
type checkpointer struct {
	due         time.Time
	fingerprint string
	failing     bool
}

// checkpoint saves the state if that is due or the context has ended, and returns the context's error.
// A run that can go on does so even if the file cannot be written.
func (r *run) checkpoint(ctx context.Context, o stage.Optimizer) error {
	options, ended := r.settings.Checkpoint, ctx.Err()
	every := cmp.Or(options.Every, 10*time.Second)
	if r.checkpoints.due.IsZero() {
		r.checkpoints.due = time.Now().Add(every)
	}
	if options.Path == "" {
		return ended
	}
	t := r.Source.Processes
	if due, err := t.Any(ended != nil || !time.Now().Before(r.checkpoints.due)); err != nil || !due {
		return err
	}
	ended = t.Agree(ended)
	fingerprint, err := r.fingerprint()
	if err != nil {
		return err
	}
	format := checkpointFormat
	if id := r.identity(); id.Loss == "" && id.Network == "" && id.RowPower == 0 && id.ColumnPower == 0 && t == nil {
		format.Version = 1
	}
	f := safetensors.New(format)
	safetensors.PutJSON(f, "data", fingerprint)
	safetensors.PutJSON(f, "settings", r.identity())
	safetensors.PutJSON(f, "position", r.At)
	o.Save(f)
	err = t.Save(options.Path, f.Save)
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
func (r *run) resume() (f *safetensors.File, err error) {
	if !r.settings.Checkpoint.Resume {
		return nil, nil
	}
	fingerprint, err := r.fingerprint()
	if err != nil {
		return nil, err
	}
	err = r.Source.Processes.Load(r.settings.Checkpoint.Path, func(path string) (_ string, err error) {
		f, err = r.open(path, fingerprint)
		return fmt.Sprint(r.At), err
	})
	if r.At.BatchSize == 0 && r.Source.Matrix.MemoryLimit() > 0 {
		r.At.BatchSize = r.unrecordedBatchSize()
	}
	r.historySeconds = make([]float64, len(r.At.History))
	return f, err
}

func (r *run) open(path, fingerprint string) (*safetensors.File, error) {
	f, err := safetensors.Open(path, checkpointFormat)
	if err != nil {
		return nil, err
	}
	var data string
	var settings identity
	safetensors.GetJSON(f, "data", &data)
	safetensors.GetJSON(f, "settings", &settings)
	safetensors.GetJSON(f, "position", &r.At)
	if err := stage.Intact(f, min(r.At.Epoch, r.At.Batch, r.At.BatchSize, r.At.AddedUnits) >= 0); err != nil {
		return nil, err
	}
	const cure = "resume with the same, or start again without resuming"
	if difference := settings.difference(r.identity()); difference != "" {
		return nil, fault.Errorf(ErrOtherRun, "%s was made with other settings (%s); %s", path, difference, cure)
	}
	if fingerprint != data {
		return nil, fault.Errorf(ErrOtherRun, "%s was made from other data; %s", path, cure)
	}
	return f, nil
}
