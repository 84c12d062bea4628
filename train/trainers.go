package train

import (
	"cmp"
	"maps"
	"slices"

	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/denoising"
	"github.com/lowrank-go/lowrank/train/internal/descent"
	"github.com/lowrank-go/lowrank/train/internal/hals"
	"github.com/lowrank-go/lowrank/train/internal/newton"
	"github.com/lowrank-go/lowrank/train/internal/observed"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// A built-in optimiser is one line here, as a loss is in package graph. The checks, the checkpoints and the flags follow from it.
var optimizers = map[model.Optimizer]stage.Trainer{
	Newton: newton.Trainer,
	Adam:   descent.By(&descent.Adam),
	SGD:    descent.By(&descent.SGD),
	Muon:   descent.By(&descent.Muon),
}

// exact has no stages.
var exact = stage.Trainer{
	Subject: "the svd method",
	Needs:   stage.Needs{Linear: true, SquaredError: true},
	Takes:   stage.Takes{L2: true},
}

// Optimizers lists the built-in optimisers, the default first.
func Optimizers() []model.Optimizer {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(optimizers)), func(o model.Optimizer) bool { return o == Newton })
	return append([]model.Optimizer{Newton}, others...)
}

// trainerFor returns the one that is asked for if it can train the network, and otherwise the default.
func trainerFor(s *Settings, form model.Form) stage.Trainer {
	chosen, found := optimizers[s.Optimizer]
	switch {
	case s.Method == SVD:
		return exact
	case form.LeaveOneOut:
		return denoising.Trainer
	case form.Partial:
		return observed.Trainer
	case s.Solver != nil:
		return descent.BySolver(s.Solver)
	case s.Rule != nil:
		return descent.By(s.Rule)
	case s.Nonnegative && cmp.Or(s.Optimizer, hals.Trainer.Name) == hals.Trainer.Name:
		return hals.Trainer
	case found && unmet(chosen, form) == nil:
		return chosen
	case unmet(newton.Trainer, form) == nil:
		return newton.Trainer
	case form.ClosedForm:
		return optimizers[Muon]
	}
	return optimizers[Adam]
}

// unmet returns what a trainer needs and the network or its loss lacks.
func unmet(t stage.Trainer, form model.Form) error {
	switch {
	case t.Needs.Linear && (!form.Linear || form.Random):
		return fault.Settingf("%s cannot train this network, only the plain linear one", t.Subject)
	case t.Needs.SquaredError && !form.Quadratic:
		return fault.Settingf("%s cannot train for this loss, only for the squared error", t.Subject)
	}
	return nil
}
