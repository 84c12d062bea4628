package train

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/internal/svd"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/model/graph"
	"github.com/lowrank-go/lowrank/train/internal/descent"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

const mostUnits, mostLayers, mostNeighbors = 1 << 20, 32, 5000

// Validate reports what Fit would refuse: a setting that is out of range or would be ignored, the rank, or a cell
// of x. With a nil x, it checks what the rank and the settings alone can show.
func Validate(x *data.Matrix, rank int, settings *Settings) error {
	s := new(*cmp.Or(settings, &Settings{}))
	s.Inherit()
	p := draft(s)
	err := cmp.Or(checkRanges(s), checkNames(s), checkRelatives(p), checkParts(p), checkOptions(s), checkPreparation(p))
	if err != nil {
		return err
	}
	if rank == 0 { // which may yet be chosen low enough for it
		p.Start = ""
	}
	if x == nil {
		return checkRank(p, cmp.Or(rank, mostActive(p)), math.MaxInt32, math.MaxInt32)
	}
	rows, columns, _, err := processes.Shape(x)
	if err = cmp.Or(err, checkRank(p, cmp.Or(rank, DefaultRank(rows, columns, s)), rows, columns)); err != nil {
		return err
	}
	return checkValues(p, x)
}

// mostActive stands for a default rank that is not known yet.
func mostActive(p *stage.Plan) int { return max(1, p.Form.Code.Active) }

// checkRank refuses a rank that a matrix of that shape does not allow. Only the linear network is bound by its sides.
func checkRank(p *stage.Plan, rank, rows, columns int) error {
	reachesSVD := p.Form.Plain && p.L2 == 0
	switch {
	case rank == AutoRank && !reachesSVD:
		return fault.Settingf("the rank can be chosen only for the plain linear network under the squared error, with no L2 penalty")
	case rank == AutoRank:
		return nil
	case p.Form.Linear || p.Nonnegative || rank < 1:
		return svd.CheckRank(rank, rows, columns)
	case rank < p.Form.Code.Active:
		return fault.Settingf("%d of %d units cannot be active; raise the rank", p.Form.Code.Active, rank)
	case p.Start == linearStart && !(p.LinearStart && descent.HoldLinear(p, rank) && rank <= min(rows, columns)):
		return fault.Settingf("a linear start needs the squared error, a code that is not clipped, sparse or variational, "+
			"and layers of at least twice the rank %d", rank)
	case rank > mostUnits:
		return fault.Settingf("a code may have %d units, not %d", mostUnits, rank)
	}
	return nil
}

// checkValues names the first cell of x that, once weighted, the loss cannot take. It serves before x is split.
func checkValues(p *stage.Plan, x *data.Matrix) error {
	if p.Form.Loss.Check == nil {
		return nil
	}
	prepared, err := p.Preparation().Prepare(x)
	if err != nil {
		return err
	}
	defer prepared.Close()
	return batch.CheckValues(prepared.Weighted, p.Form.Loss.Name, p.Form.Loss.Check)
}

func known[S ~string](kind string, name S, names ...S) error {
	if name == "" || slices.Contains(names, name) {
		return nil
	}
	return fault.Settingf("unknown %s %q; use %s", kind, name, label.Alternatives(names))
}

func checkNames(s *Settings) error {
	return cmp.Or(
		known("method", s.Method, Autoencoder, SVD),
		known("optimizer", s.Optimizer, Optimizers()...),
		known("start", s.Start, linearStart, randomStart),
		known("schedule", s.Schedule, "cosine", "constant"),
		known("loss", string(s.Loss), slices.Sorted(maps.Keys(graph.Losses()))...),
		known("activation", s.Activation, model.Activations()...),
	)
}

// checkOwnParts refuses a program's part that is incomplete, or that meets the setting whose place it takes.
func checkOwnParts(p *stage.Plan) error {
	ownLoss := p.LossFunc != nil || p.LossDefinition != nil
	_, nameIsTaken := graph.Losses()[p.Form.Loss.Name]
	incompleteRule := p.Rule != nil && (p.Rule.Rate == nil || p.Rule.Update == nil || p.Rule.Name == "")
	switch {
	case p.Network != nil && (p.Network.Encode == nil || p.Network.Decode == nil):
		return fault.Settingf("a Network needs both Encode and Decode")
	case p.Network != nil && (p.Activation != "" || p.Code != nil):
		return fault.Settingf("a Network takes the place of the activation and the code")
	case p.Code != nil && (p.Code.Graph == nil || p.Activation != "" || p.Active != 0):
		return fault.Settingf("a Code needs a Graph, and takes the place of the activation and the active units")
	case ownLoss && p.Loss != "", p.LossFunc != nil && p.LossDefinition != nil:
		return fault.Settingf("Loss, LossFunc and LossDefinition take each other's place; give one")
	case ownLoss && (p.Form.Loss.Graph == nil || nameIsTaken):
		return fault.Settingf("a LossDefinition needs a Graph, and a name that no built-in loss has")
	case incompleteRule, p.Rule != nil && (p.Solver != nil || optimizers[model.Optimizer(p.Rule.Name)].Name != ""):
		return fault.Settingf("a Rule needs a Rate, an Update and a name that no built-in optimizer has, and takes the place of a Solver")
	}
	return nil
}

// checkRelatives refuses what a relative of the plain autoencoder does not go with.
func checkRelatives(p *stage.Plan) error {
	names, plainLayers := p.Form.Relatives, cmp.Or(p.Activation, model.Linear) == model.Linear && !p.Tied
	switch {
	case names == nil:
		return nil
	case len(names) > 1:
		return fault.Settingf("a network may be one relative of the autoencoder, and not both %s and %s", names[0], names[1])
	case p.Sparse() || p.Network != nil || p.Code != nil:
		return fault.Settingf("%s and a sparse code, or a program's own network or code, each say what the code is; give one", names[0])
	case p.Form.Partial || p.Form.LeaveOneOut:
		return fault.Settingf("the %s loss has a solver of its own, for the plain linear network and not for %s", p.Loss, names[0])
	case p.Variational && (!plainLayers || p.L2 > 0):
		return fault.Settingf("a variational code is Gaussian, and has its prior as its penalty; leave out any activation, tying and L2")
	case p.Form.ClosedForm && (p.L2 > 0 || p.DropoutShare() > 0):
		return fault.Settingf("with an L2 penalty or dropout, the linear network with %s has no closed form; leave those out", names[0])
	case p.Nonnegative && !(plainLayers && p.Form.Quadratic && len(p.Layers) == 0 && !p.Bias):
		return fault.Settingf("nonnegative factors are two matrices under the squared error, with no layers, activation, biases or tying")
	case p.Nonnegative && p.Center:
		return fault.Settingf("nonnegative factors cannot rebuild a centred matrix; leave out Settings.Center and Settings.Scale")
	}
	return nil
}

func checkParts(p *stage.Plan) error {
	if err := checkOwnParts(p); err != nil {
		return err
	}
	threePlainLayers := cmp.Or(p.Activation, model.Linear) == model.Linear && !p.Tied && len(p.Layers) == 0
	askedInVain := unmet(optimizers[p.Optimizer], p.Form)
	switch {
	case p.Sparse() && !(p.Form.Quadratic && threePlainLayers):
		return fault.Settingf("a code with only some units active is for three layers under the squared error, with no activation or tying")
	case p.Sparse() && p.Init != nil && p.Init.Form().Code.Active == 0:
		return fault.Settingf("a code with only some units active can start only from another such")
	case askedInVain != nil && p.Trainer.Takes.Gradients && !p.LinearStart:
		return fmt.Errorf("%w; leave the optimizer out, or choose %s", askedInVain, Adam)
	case p.Checkpoint.Path != "" && p.Trainer.Takes.Epochs && !p.Trainer.Takes.Checkpoint:
		return fault.Errorf(model.ErrCannotSave,
			"a checkpoint cannot hold the state of %s; leave it out, or give a Rule", p.Trainer.Subject)
	}
	return unmet(p.Trainer, p.Form)
}

func checkPreparation(p *stage.Plan) error {
	culprit, loss := wording.Sprintf("Settings.Center"), p.Form.Loss
	if p.Scale {
		culprit = wording.Sprintf("Settings.Scale")
	}
	switch {
	case p.Center && p.Neighbors > 0:
		return fault.Settingf("a direct term from neighbours needs a sparse matrix; leave out %s", culprit)
	case p.Center && !p.Form.FreeOutput:
		return fault.Settingf("an output %s cannot rebuild a centred matrix; leave out %s", p.Activation, culprit)
	case p.Center && (loss.Input != nil || loss.Check != nil):
		return fault.Settingf("the %s loss cannot take a centred matrix; leave out %s", loss.Name, culprit)
	case loss.Check != nil && !p.Nonnegative && (p.RowPower != 0 || p.ColumnPower != 0):
		return fault.Settingf("the %s loss takes no powers of rows or columns", loss.Name)
	case loss.Link != nil && p.Form.Stacked && !p.Form.FreeOutput:
		return fault.Settingf("the %s loss has its own function on the output; leave out the activation %s", loss.Name, p.Activation)
	case p.Form.Partial && p.Preparation() != data.Preparation{Weighting: data.Raw}:
		return fault.Settingf("the %s loss takes the values as they are, with no weighting, centring or powers", loss.Name)
	}
	return p.Preparation().Validate()
}
