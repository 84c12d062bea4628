package descent

import (
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/safetensors"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// arrays names all the matrices that a checkpoint holds.
func (d *optimizer[T]) arrays() map[string]kernel.Dense[T] {
	arrays := map[string]kernel.Dense[T]{"weights": d.weights.Dense}
	for i, name := range d.rule.Moments {
		arrays[name] = d.moments[i].Dense
	}
	if d.state.StartLoss != 0 {
		arrays["start"] = d.start
	}
	if d.snapshot != nil {
		arrays["snapshot"], arrays["snapshot_gradient"] = d.snapshot.weights.Dense, d.snapshot.mean.Dense
	}
	return arrays
}

func (d *optimizer[T]) Save(f *safetensors.File) {
	for name, array := range d.arrays() {
		safetensors.PutMatrix(f, name, array)
	}
	safetensors.PutJSON(f, "descent", d.state)
}

func (d *optimizer[T]) restore(f *safetensors.File) error {
	safetensors.GetJSON(f, "descent", &d.state)
	if d.state.StartLoss != 0 {
		d.start = d.weights.Clone()
	}
	fits := true
	for name, array := range d.arrays() {
		fits = fits && stage.Restore(f, name, array)
	}
	return stage.Intact(f, fits)
}
