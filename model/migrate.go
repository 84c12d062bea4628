package model

import (
	"maps"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/safetensors"
)

// nestedRecord has what versions 1 to 3 of the format kept in objects of their own.
type nestedRecord struct {
	Preparation *data.Preparation `json:"preparation"`
	HeldOut     *Validated        `json:"holdout"`
	Denoising   *struct {
		Dropout   float64 `json:"dropout"`
		Penalty   float64 `json:"penalty"`
		Neighbors int     `json:"neighbors"`
	} `json:"denoising"`
}

// getTraining reads the record of any version.
func getTraining(f *safetensors.File) (t Training) {
	var old nestedRecord
	safetensors.GetJSON(f, "training", &t)
	safetensors.GetJSON(f, "training", &old)
	safetensors.GetJSON(f, "activation", &t.Activation)
	if p := old.Preparation; p != nil {
		t.Weighting, t.Smoothing, t.RowPower, t.ColumnPower = p.Weighting, p.Smoothing, p.RowPower, p.ColumnPower
		t.Center, t.Scale = p.Center, p.Scale
	}
	if old.HeldOut != nil {
		t.Validated = *old.HeldOut
	}
	if d := old.Denoising; d != nil {
		t.Dropout, t.Penalty, t.Neighbors = &d.Dropout, &d.Penalty, d.Neighbors
	}
	if t.Stop == "" { // version 1 recorded only this
		t.Stop = EpochLimit
		if t.Converged {
			t.Stop = Converged
		}
	}
	return t
}

// getTypical takes every column of a centred table for typical, in a version that did not record which were.
func getTypical(f *safetensors.File, a *Autoencoder) map[int]float64 {
	typical := map[int]float64{}
	pairs := safetensors.GetVector(f, "typical")
	for p := 0; p+1 < len(pairs); p += 2 {
		typical[int(pairs[p])] = pairs[p+1]
	}
	t := a.Training
	if f.Version() < 4 && t.Preparation().ByCell() && a.checkShapes() == nil && a.Transform.Mean != nil {
		mean, _ := a.MeansAndScales()
		maps.Insert(typical, slices.All(mean))
	}
	return typical
}
