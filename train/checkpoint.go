package train

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/safetensors"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

var checkpointFormat = safetensors.Format{Kind: "checkpoint", Version: 4}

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
	f := r.state(o)
	safetensors.PutJSON(f, "data", fingerprint)
	safetensors.PutJSON(f, "settings", r.identity())
	if r.kept != nil {
		safetensors.PutBytes(f, "kept", r.kept)
	}
	err = t.Save(options.Path, f.Save)
	if err != nil && ended != nil {
		return errors.Join(ended, err)
	}
	if err != nil && !r.checkpoints.failing {
		r.Notice(err.Error() + "; training goes on without that checkpoint")
	}
	r.checkpoints.due, r.checkpoints.failing = time.Now().Add(every), err != nil
	return ended
}

// state has the position and the optimiser's own arrays, not copies of them.
func (r *run) state(o stage.Optimizer) *safetensors.File {
	f := safetensors.New(checkpointFormat)
	safetensors.PutJSON(f, "position", r.At)
	o.Save(f)
	return f
}

// keep copies the state as it is, for the run to end with.
func (r *run) keep(o stage.Optimizer) error {
	r.At.KeptEpoch = r.At.Epoch
	state := bytes.NewBuffer(r.kept[:0])
	err := r.state(o).Write(state)
	r.kept = state.Bytes()
	return err
}

// keptNetwork starts the optimiser once more, from the state that was kept.
func (r *run) keptNetwork(ctx context.Context) (*model.Autoencoder, error) {
	saved, err := safetensors.Read(bytes.NewReader(r.kept), checkpointFormat)
	if err != nil {
		return nil, stage.ErrDamaged
	}
	then := &run{job: r.job, Run: r.Run}
	then.At = stage.Position{}
	safetensors.GetJSON(saved, "position", &then.At)
	o, err := then.optimizer(ctx, saved)
	if err != nil {
		return nil, err
	}
	o.Close()
	return o.Fitted(ctx)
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
	safetensors.GetJSON(f, "data", &data)
	difference := r.difference(f)
	safetensors.GetJSON(f, "position", &r.At)
	if err := stage.Intact(f, min(r.At.Epoch, r.At.Batch, r.At.BatchSize, r.At.AddedUnits) >= 0); err != nil {
		return nil, err
	}
	r.kept = slices.Clone(safetensors.GetBytes(f, "kept"))
	const cure = "resume with the same, or start again without resuming"
	if difference != "" {
		return nil, fault.Errorf(ErrOtherRun, "%s was made with other settings (%s); %s", path, difference, cure)
	}
	if fingerprint != data {
		return nil, fault.Errorf(ErrOtherRun, "%s was made from other data; %s", path, cure)
	}
	return f, nil
}

// difference names a setting in which the run differs from the checkpoint's, or is empty.
func (r *run) difference(f *safetensors.File) string {
	if f.Version() < 4 {
		return r.oldDifference(f)
	}
	var saved identity
	safetensors.GetJSON(f, "settings", &saved)
	return saved.difference(r.identity())
}
