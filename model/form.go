package model

import (
	"cmp"

	"github.com/lowrank-go/lowrank/model/graph"
)

// Form is what follows from a recipe's network and loss. Code outside a part asks for these, and never for the part's name.
type Form struct {
	// Activation is what a model records. It also names what no activation describes, as "custom" does a program's own network.
	Activation Activation
	Code       graph.Code
	// Loss lacks its Graph if it has a solver of its own, or is a program's that has not been given again.
	Loss graph.LossDefinition

	// Stacked marks a stack of built-in layers, and Biases one that has them, by the recipe, its loss or its code.
	Stacked, Biases bool
	// FreeOutput marks an output that may take any value, as that for a centred matrix has to, and Spanning one that a sigmoid bounds.
	FreeOutput, Spanning bool
	// LowRank marks an output that is dense codes times one matrix, plus any bias. The SVD's error is then its floor.
	LowRank bool
	// Linear marks a network that is, but for any biases.
	Linear bool
	// TwoMatrices marks a network that is just an encoder and a decoder matrix, which no scale of the rows changes.
	TwoMatrices bool

	// Quadratic marks the squared error of the output, Partial that of the known cells alone,
	// and LeaveOneOut that of predicting each cell from the others of its row.
	Quadratic, Partial, LeaveOneOut bool
	// Linked marks a loss that changes the network's input or its output.
	Linked bool

	// Relatives names those of the plain autoencoder that were asked for. A run takes at most one.
	Relatives []string
	// Random marks a loss that is an expectation over random codes, and FixedAxes units that may not be mixed afterwards.
	Random, FixedAxes bool
	// Gaussian marks the squared error as a likelihood, with a learned variance. It is not Quadratic.
	Gaussian bool
	// ClosedForm marks a network whose optimum follows from the SVD, and Plain one whose optimum is the SVD.
	ClosedForm, Plain bool
}

// Form takes names that do not exist for the defaults.
func (r *Recipe) Form() Form {
	f := Form{Activation: cmp.Or(r.Activation, Linear)}
	r.resolveLoss(&f)
	activation := activations[f.Activation]
	f.Code = activation.code
	switch {
	case r.Network != nil:
		f.Activation = ownNetwork
	case r.Code != nil:
		f.Activation, f.Code = ownCode, *r.Code
	case r.Active > 0:
		f.Code = sparseCode(r.Active)
	}
	relatives := r.relatives()
	for _, one := range relatives {
		f.Relatives = append(f.Relatives, one.name)
		f.Random, f.FixedAxes = f.Random || one.expect != nil, f.FixedAxes || one.fixedAxes
	}
	if r.Variational && f.Quadratic {
		f.Quadratic, f.Gaussian = false, true
	}
	if r.Nonnegative {
		f.Code, f.Loss.Check = activations[HiddenReLU].code, checkNotNegative
	}
	plainCode := f.Code.Graph == nil && f.Activation != ownCode
	shallow := len(r.Layers) == 0 && f.Code.Active == 0

	f.Stacked = f.Activation != ownNetwork && f.Activation != solvedNetwork && f.Activation != solvedCodes
	f.Biases = f.Stacked && (r.Bias || f.Loss.Bias != nil || f.Code.Active > 0 || r.Variational)
	f.FreeOutput, f.Spanning = activation.output == nil, activation.spanning
	f.LowRank = f.Stacked && shallow && f.FreeOutput || f.Activation == solvedCodes
	f.Linear = f.LowRank && plainCode
	f.TwoMatrices = f.Stacked && shallow && !f.Biases && !f.Spanning && (plainCode || f.Code.Homogeneous)
	f.ClosedForm = f.Linear && (f.Quadratic || f.Gaussian)
	f.Plain = f.ClosedForm && !f.Random
	return f
}

func (r *Recipe) resolveLoss(f *Form) {
	name := string(cmp.Or(r.Loss, "squared"))
	builtIn, found := graph.Losses()[name]
	switch own := r.ownLoss(); {
	case own != nil:
		f.Loss = *own
		f.Loss.Name = cmp.Or(own.Name, "custom")
	case found:
		f.Loss = builtIn
		f.Quadratic, f.Partial, f.LeaveOneOut = name == "squared", name == "observed", name == "denoising"
	default:
		f.Loss.Name = name
	}
	f.Linked = f.Loss.Input != nil || f.Loss.Link != nil
}
