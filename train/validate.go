package train

import (
	"cmp"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/model"
)

// Validate reports a setting that is out of range, or that the chosen method would ignore.
func (s *Settings) Validate() error {
	for name, value := range map[string]float64{
		"tolerance": s.Tolerance, "L2 penalty": s.L2, "learning rate": s.LearningRate, "scale of the start": s.InitScale,
		"batch size": float64(s.BatchSize), "number of epochs": float64(s.Epochs), "number of extra units": float64(s.ExtraUnits + 1),
	} {
		if !(value >= 0) || math.IsInf(value, 0) {
			return fault.Settingf("the %s must be finite and not negative", name)
		}
	}
	return cmp.Or(s.checkNames(), s.checkCombination(), s.checkLoss(), s.checkNetwork(), s.preparation().Validate())
}

func (s *Settings) checkNames() error {
	switch {
	case !slices.Contains([]Method{"", Autoencoder, SVD}, s.Method):
		return fault.Settingf("unknown method %q; use autoencoder or svd", s.Method)
	case s.Optimizer != "" && !slices.Contains(Optimizers(), s.Optimizer):
		return fault.Settingf("unknown optimizer %q; use one of %s", s.Optimizer, Optimizers())
	case s.Loss != "" && !slices.Contains(Losses(), s.Loss):
		return fault.Settingf("unknown loss %q; use one of %s", s.Loss, Losses())
	case s.Activation != "" && !slices.Contains(model.Activations(), s.Activation):
		return fault.Settingf("unknown activation %q; use one of %s", s.Activation, model.Activations())
	case s.Network != nil && (s.Network.Encode == nil || s.Network.Decode == nil):
		return fault.Settingf("a Network needs both Encode and Decode")
	}
	return nil
}

func (s *Settings) checkCombination() error {
	switch {
	case s.Method == SVD && (s.Optimizer != "" || s.UsesLearningRate() || s.alternates() || s.BatchSize != 0 || s.Epochs != 0 ||
		s.LearningRate != 0 || s.ExtraUnits != 0 || s.Checkpoint.Path != "" || s.Init != nil || s.Monitor != nil):
		return fault.Settingf("the svd method has no optimizer, activation, loss, batches, epochs, extra units, start, monitor or checkpoints")
	case s.alternates() && (s.Optimizer != "" || s.Solver != nil || s.LearningRate != 0 || !s.linear() || s.ExtraUnits != 0):
		return fault.Settingf("the %s loss has its own network and optimiser, and takes no optimizer, learning rate, activation or extra units", s.Loss)
	case s.LearningRate != 0 && !s.UsesLearningRate():
		return fault.Settingf("newton needs no learning rate; leave it out, or choose the optimizer adam or sgd")
	case (s.Activation == model.ReLU || s.Activation == model.Sigmoid) && s.Preparation.Scale:
		return fault.Settingf("an output %s cannot rebuild columns that are scaled, and so centred; leave out Preparation.Scale", s.Activation)
	case (s.Activation == model.ReLU || s.Activation == model.Sigmoid) && s.Preparation.Center:
		return fault.Settingf("an output %s cannot rebuild a centred matrix; leave out centring", s.Activation)
	case s.Network != nil && (s.Activation != "" || s.ExtraUnits > 0):
		return fault.Settingf("a Network takes the place of the activation, and has no extra units")
	case s.LossFunc != nil && s.Loss != "":
		return fault.Settingf("a LossFunc takes the place of the Loss; leave one out")
	case !s.squared() && s.ExtraUnits > 0:
		return fault.Settingf("extra units can be dropped only under the squared error")
	case s.Solver != nil && (s.Optimizer != "" || s.LearningRate != 0):
		return fault.Settingf("a Solver takes the place of the optimizer, and has its own learning rate")
	case s.Optimizer == Newton && !s.usesNewton():
		return fault.Settingf("newton cannot train this network or loss; leave the optimizer out, or choose adam or sgd")
	case s.Checkpoint.Path != "" && s.unsavable() != "":
		return fault.Errorf(model.ErrCannotSave, "a checkpoint cannot hold %s; leave it out, and keep the weights from a Monitor", s.unsavable())
	}
	return nil
}

func (s *Settings) checkLoss() error {
	p, d := s.Preparation, s.Denoising
	switch {
	case d != nil && s.Loss != Denoising:
		return fault.Settingf("dropout applies only to Settings.Loss=denoising")
	case d != nil && !(d.Dropout >= 0 && d.Dropout < 1 && d.Penalty >= 0 && d.Penalty < 1e12):
		return fault.Settingf("the dropout must be from 0 to below 1, and the penalty from 0 to 1e12")
	case s.L2 != 0 && s.alternates():
		return fault.Settingf("the %s loss has its own penalty, and takes no L2", s.Loss)
	case s.Loss == Observed && (cmp.Or(p.Weighting, data.Raw) != data.Raw || p.Center || p.RowPower != 0 || p.ColumnPower != 0):
		return fault.Settingf("the observed loss takes the values as they are, with no weighting, centring or powers")
	}
	return nil
}

func (s *Settings) checkNetwork() error {
	const mostUnits, mostLayers = 1 << 20, 32
	a := s.Architecture
	shaped := a.Bias || a.Tied || len(a.Layers) > 0
	switch {
	case len(a.Layers) > mostLayers || slices.ContainsFunc(a.Layers, func(units int) bool { return units < 1 || units > mostUnits }):
		return fault.Settingf("there may be %d layers, each of 1 to %d units", mostLayers, mostUnits)
	case (shaped || s.RawWeights) && (s.Network != nil || s.alternates() || s.Method == SVD):
		return fault.Settingf("biases, tying, layers and raw weights are for the built-in network that newton, adam or sgd trains")
	case s.ExtraUnits > 0 && !s.usesNewton() && (!s.plain() || s.RawWeights):
		return fault.Settingf("this network's extra units could not be dropped; leave them out")
	case s.InitScale != 0 && !s.startsAtRandom():
		return fault.Settingf("this run does not start from random weights, so it has no scale for them; choose the optimizer adam or sgd")
	case s.Momentum != nil && (s.Optimizer != SGD || !(*s.Momentum >= 0 && *s.Momentum < 1)):
		return fault.Settingf("momentum is from 0 to below 1, and for the optimizer sgd alone")
	}
	return nil
}
