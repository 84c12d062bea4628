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
	"github.com/lowrank-go/lowrank/internal/plumbing/raw"
)

var checkpointFormat = tensorfile.Format{Kind: "checkpoint", Version: 1}

// checkpointer times a run's checkpoints.
type checkpointer struct {
	due         time.Time
	fingerprint string
	failing     bool
}

// identity is the settings that a checkpoint must share with the run that resumes it.
type identity struct {
	Weighting, Optimizer, Activation       string
	Center, WatchAngle                     bool
	Rank, ExtraUnits, BatchSize, Epochs    int
	Smoothing, Tolerance, LearningRate, L2 float64
	Seed                                   uint64
	MemoryLimit                            int64
}

func (r *run) identity() identity {
	p := r.plan
	return identity{
		string(p.Preparation.Weighting), p.Optimizer, string(p.Activation), p.Preparation.Center, p.WatchAngle,
		p.Rank, p.ExtraUnits, r.settings.BatchSize, p.Epochs, p.Preparation.Smoothing, p.Tolerance, p.LearningRate, p.L2,
		p.Seed, r.source.Matrix.MemoryLimit(),
	}
}

// fingerprint hashes the weighted matrix, once.
func (r *run) fingerprint() (string, error) {
	if r.checkpoints.fingerprint != "" {
		return r.checkpoints.fingerprint, nil
	}
	hash := crc64.New(crc64.MakeTable(crc64.ECMA))
	err := r.source.Matrix.EachRow(func(_ int, columns []int32, values []float64) {
		for _, b := range [][]byte{raw.Bytes([]int64{int64(len(values))}), raw.Bytes(columns), raw.Bytes(values)} {
			_, _ = hash.Write(b) // a hash cannot fail
		}
	})
	r.checkpoints.fingerprint = fmt.Sprintf("%dx%d:%x", r.source.Rows, r.source.Cols, hash.Sum64())
	return r.checkpoints.fingerprint, err
}

// checkpoint saves the state if that is due or the context has ended, and returns the context's error.
// A run that can go on does so even if the file cannot be written.
func (r *run) checkpoint(ctx context.Context, o optimizer) error {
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
	f := tensorfile.New(checkpointFormat)
	tensorfile.PutJSON(f, "data", fingerprint)
	tensorfile.PutJSON(f, "settings", r.identity())
	tensorfile.PutJSON(f, "position", r.at)
	o.save(f)
	err = f.Save(options.Path)
	if err != nil && ended != nil {
		return errors.Join(ended, err)
	}
	if err != nil && !r.checkpoints.failing {
		r.notice("%v; training goes on without that checkpoint", err)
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
	tensorfile.GetJSON(f, "position", &r.at)
	known := r.at.Stage == newtonSingle || r.at.Stage == newtonDouble || r.at.Stage == descending
	if err := r.damaged(f, known && min(r.at.Epoch, r.at.Batch, r.at.BatchSize, r.at.AddedUnits) >= 0); err != nil {
		return nil, err
	}
	const cure = "resume with the same, or start again without resuming"
	then, now := reflect.ValueOf(settings), reflect.ValueOf(r.identity())
	for i := range then.NumField() {
		if !then.Field(i).Equal(now.Field(i)) {
			return nil, fmt.Errorf("%s was made with other settings (%s was %v and is now %v); %s",
				path, then.Type().Field(i).Name, then.Field(i), now.Field(i), cure)
		}
	}
	fingerprint, err := r.fingerprint()
	if err == nil && fingerprint != data {
		err = fmt.Errorf("%s was made from other data; %s", path, cure)
	}
	if r.at.BatchSize == 0 && r.source.Matrix.MemoryLimit() > 0 {
		r.at.BatchSize = r.unrecordedBatchSize()
	}
	r.historySeconds = make([]float64, len(r.at.History))
	return f, err
}

func (r *run) damaged(f *tensorfile.File, consistent bool) error {
	if f.Err() == nil && consistent {
		return nil
	}
	return fmt.Errorf("%s is damaged; start again without resuming", r.settings.Checkpoint.Path)
}

// restore copies a saved matrix into dst, and reports whether it had dst's shape.
func restore[T kernel.Float](f *tensorfile.File, name string, dst kernel.Dense[T]) bool {
	saved := tensorfile.GetMatrix[T](f, name)
	if saved.Rows != dst.Rows || saved.Cols != dst.Cols {
		return false
	}
	dst.CopyFrom(saved)
	return true
}
