package train

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/loss"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/internal/svd"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

const mostUnits, mostLayers, mostNeighbors = 1 << 20, 32, 5000

// Validate reports a setting that is out of range, or that the chosen method would ignore.
func (s *Settings) Validate() error {
	p := s.parts()
	return cmp.Or(s.checkRanges(), s.checkNames(), s.checkParts(p), s.checkOptions(p), checkPreparation(p))
}

// ValidateFor is Validate, and also reports a rank or a cell of x that Fit would refuse. With a nil x, it
// checks what the rank and the settings alone can show.
func (s *Settings) ValidateFor(x *data.Matrix, rank int) error {
	if err := s.Validate(); err != nil {
		return err
	}
	if x == nil {
		return s.checkRank(rank, math.MaxInt32, math.MaxInt32)
	}
	rows, columns, _, err := processes.Shape(x)
	if err = cmp.Or(err, s.checkRank(rank, rows, columns)); err != nil {
		return err
	}
	return s.checkValues(x)
}

// checkRank refuses a rank that a matrix of that shape does not allow. Only the linear network is bound by its sides.
func (s *Settings) checkRank(rank, rows, columns int) error {
	switch p := s.parts(); {
	case rank == AutoRank && (!p.Network.Linear() || !p.Loss.Quadratic || s.L2 != 0):
		return fault.Settingf("the rank can be chosen only for the linear network under the squared error, with no L2 penalty")
	case rank > 0 && rank < p.Network.Active:
		return fault.Settingf("%d of %d units cannot be active; raise the rank", p.Network.Active, rank)
	case rank > mostUnits && !p.Network.Linear():
		return fault.Settingf("a code may have %d units, not %d", mostUnits, rank)
	case rank != AutoRank && (p.Network.Linear() || rank < 1):
		return svd.CheckRank(rank, rows, columns)
	}
	return nil
}

// checkValues names the first cell of x that, once weighted, the loss cannot take. It serves before x is split.
func (s *Settings) checkValues(x *data.Matrix) error {
	l := s.parts().Loss
	if l.Check == nil {
		return nil
	}
	prepared, err := s.Preparation.Prepare(x)
	if err != nil {
		return err
	}
	defer prepared.Close()
	return l.CheckValues(prepared.Weighted)
}

func (s *Settings) checkRanges() error {
	for name, value := range map[string]float64{
		"tolerance": s.Tolerance, "L2 penalty": s.L2, "learning rate": s.LearningRate, "scale of the start": s.InitScale,
		"number of active units": float64(s.Architecture.Active), "batch size": float64(s.BatchSize),
		"number of epochs": float64(s.Epochs), "number of extra units": float64(s.ExtraUnits + 1),
	} {
		if !(value >= 0) || math.IsInf(value, 0) {
			return fault.Settingf("the %s must be finite and not negative", name)
		}
	}
	share := func(x float64) bool { return x >= 0 && x < 1 }
	switch d, layers := s.Denoising, s.Architecture.Layers; {
	case len(layers) > mostLayers || slices.ContainsFunc(layers, func(units int) bool { return units < 1 || units > mostUnits }):
		return fault.Settingf("there may be %d layers, each of 1 to %d units", mostLayers, mostUnits)
	case d != nil && !(share(d.Dropout) && d.Penalty >= 0 && d.Penalty < 1e12):
		return fault.Settingf("the dropout must be from 0 to below 1, and the penalty from 0 to 1e12")
	case s.neighbors() < 0 || s.neighbors() > mostNeighbors:
		return fault.Settingf("a column may have 0 to %d neighbours", mostNeighbors)
	case s.neighbors() > 0 && s.Preparation.Center:
		return fault.Settingf("a direct term from neighbours needs a sparse matrix; leave out Preparation.Center")
	case !share(s.dropout()) || !share(s.Holdout):
		return fault.Settingf("the dropout and the holdout must be from 0 to below 1")
	case s.Momentum != nil && !share(*s.Momentum):
		return fault.Settingf("momentum is from 0 to below 1")
	}
	return nil
}

func known[S ~string](kind string, name S, names ...S) error {
	if name == "" || slices.Contains(names, name) {
		return nil
	}
	return fault.Settingf("unknown %s %q; use %s", kind, name, label.Alternatives(names))
}

func (s *Settings) checkNames() error {
	return cmp.Or(known("method", s.Method, Autoencoder, SVD), known("optimizer", s.Optimizer, Optimizers()...),
		known("schedule", s.Descent.Schedule, model.Cosine, model.Constant), known("loss", s.Loss, Losses()...), known("activation", s.Activation, model.Activations()...))
}

// unmet returns what a method needs and the plan's network or loss lacks.
func unmet(m stage.Method, p stage.Plan) error {
	switch {
	case m.Needs.Linear && !p.Network.Linear():
		return fault.Settingf("%s cannot train this network, only the linear one", m.Subject)
	case m.Needs.SquaredError && !p.Loss.Quadratic:
		return fault.Settingf("%s cannot train for this loss, only for the squared error", m.Subject)
	}
	return nil
}

func (s *Settings) checkParts(p stage.Plan) error {
	own := s.ownLoss()
	switch chosen := optimizers[s.Optimizer]; {
	case s.Network != nil && (s.Network.Encode == nil || s.Network.Decode == nil):
		return fault.Settingf("a Network needs both Encode and Decode")
	case s.Network != nil && s.Activation != "":
		return fault.Settingf("a Network takes the place of the activation")
	case own != nil && (s.Loss != "" || own != s.LossDefinition && s.LossDefinition != nil):
		return fault.Settingf("Loss, LossFunc and LossDefinition take each other's place; give one")
	case own != nil && (own.Graph == nil || loss.BuiltIn[own.Name] != nil):
		return fault.Settingf("a LossDefinition needs a Graph, and a name that no built-in loss has")
	case p.Network.Sparse() &&
		(!p.Loss.Quadratic || p.Network.Activation != string(model.Linear) || p.Network.Tied || len(p.Network.Layers) > 0):
		return fault.Settingf("a code with only some units active is for three layers under the squared error, with no activation or tying")
	case p.Network.Sparse() && s.Init != nil && s.Init.Training.Active == 0:
		return fault.Settingf("a code with only some units active can start only from another such")
	case p.Method.Takes.Gradients && !p.LinearStart && unmet(chosen, p) != nil:
		return fmt.Errorf("%w; leave the optimizer out, or choose %s", unmet(chosen, p), Adam)
	case s.Checkpoint.Path != "" && p.Method.Takes.Epochs && !p.Method.Takes.Checkpoint:
		return fault.Errorf(model.ErrCannotSave,
			"a checkpoint cannot hold the state of %s; leave it out, and keep the weights from a Monitor", p.Method.Subject)
	}
	return unmet(p.Method, p)
}

// option is a setting that not every run has a use for.
type option struct {
	name   string
	unused bool
	drop   func()
}

func optional[V any](name string, field *V, taken bool) option {
	value := reflect.ValueOf(field).Elem()
	given := !value.IsZero() && (value.Kind() != reflect.Slice || value.Len() > 0)
	return option{name, given && !taken, value.SetZero}
}

// options has a line for each.
func (s *Settings) options(p stage.Plan) []option {
	takes := p.Method.Takes
	layered := takes.Architecture && p.Network.Stacked()
	droppable := p.Loss.Quadratic && (!takes.Gradients || p.LinearStart || p.Network.TwoMatrices() && !s.RawWeights)
	return []option{
		optional("optimizer", &s.Optimizer, optimizers[Optimizer(p.Method.Name)].Name != ""),
		optional("solver", &s.Solver, takes.Gradients),
		optional("batch size", &s.BatchSize, takes.Epochs),
		optional("epochs", &s.Epochs, takes.Epochs),
		optional("model to start from", &s.Init, takes.Epochs),
		optional("monitor", &s.Monitor, takes.Epochs),
		optional("checkpoint", &s.Checkpoint.Path, takes.Checkpoint),
		optional("biases", &s.Architecture.Bias, layered),
		optional("tied weights", &s.Architecture.Tied, layered),
		optional("layers", &s.Architecture.Layers, layered),
		optional("active units", &s.Architecture.Active, layered),
		optional("raw weights", &s.RawWeights, layered && !p.Network.Sparse()),
		optional("extra units", &s.ExtraUnits, takes.ExtraUnits && (droppable || s.ExtraUnits == NoExtraUnits)),
		optional("L2 penalty", &s.L2, takes.L2),
		optional("learning rate", &s.LearningRate, p.Method.Rate != nil),
		optional("schedule", &s.Descent.Schedule, p.Method.Rate != nil),
		optional("variance reduction", &s.Descent.VarianceReduction, p.Method.Rate != nil),
		optional("momentum", &s.Momentum, takes.Momentum),
		optional("scale for a random start", &s.InitScale, takes.Gradients && !p.LinearStart && s.Init == nil && !p.Network.Sparse()),
		optional(wording.Sprintf("dropout without Settings.Loss=denoising"), &s.Denoising, takes.Denoising),
		optional(wording.Sprintf("dropout without Settings.Loss=denoising"), &s.Descent.Dropout, takes.Gradients),
		optional("holdout", &s.Holdout, takes.Epochs),
	}
}

// checkOptions refuses the first setting that the run would ignore, and names the optimisers that would not.
func (s *Settings) checkOptions(p stage.Plan) error {
	options := s.options(p)
	i := slices.IndexFunc(options, func(o option) bool { return o.unused })
	if i < 0 {
		return nil
	}
	var takers []Optimizer
	other := *s
	for _, other.Optimizer = range Optimizers() {
		if !other.options(other.parts())[i].unused {
			takers = append(takers, other.Optimizer)
		}
	}
	subject, cure := p.Method.Subject, ""
	if takers != nil {
		cure = ", or choose the optimizer " + label.Alternatives(takers)
	} else if p.Method.Rate != nil {
		subject += ", with this network and loss,"
	}
	err := fault.Settingf("%s needs no %s; leave it out%s", subject, options[i].name, cure)
	return &fault.Unused{Setting: options[i].name, Err: err, Drop: options[i].drop}
}

func checkPreparation(p stage.Plan) error {
	culprit := wording.Sprintf("Preparation.Center")
	if p.Preparation.Scale {
		culprit = wording.Sprintf("Preparation.Scale")
	}
	switch {
	case p.Preparation.Center && !p.Network.FreeOutput():
		return fault.Settingf("an output %s cannot rebuild a centred matrix; leave out %s", p.Network.Activation, culprit)
	case p.Preparation.Center && (p.Loss.Input != nil || p.Loss.Check != nil):
		return fault.Settingf("the %s loss cannot take a centred matrix; leave out %s", p.Loss.Name, culprit)
	case p.Loss.Check != nil && (p.Preparation.RowPower != 0 || p.Preparation.ColumnPower != 0):
		return fault.Settingf("the %s loss takes no powers of rows or columns", p.Loss.Name)
	case p.Loss.Link != nil && p.Network.Stacked() && !p.Network.FreeOutput():
		return fault.Settingf("the %s loss has its own function on the output; leave out the activation %s",
			p.Loss.Name, p.Network.Activation)
	case p.Loss.Partial && p.Preparation != data.Preparation{Weighting: data.Raw}:
		return fault.Settingf("the %s loss takes the values as they are, with no weighting, centring or powers", p.Loss.Name)
	}
	return p.Preparation.Validate()
}
