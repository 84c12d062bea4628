package train

import "github.com/lowrank-go/lowrank/model"

// Settings tune Fit. A zero field means its default, which is the command's. They are the recipe that the model then records.
type Settings = model.Recipe

// Checkpoint says where a run keeps its state.
type Checkpoint = model.Checkpoint

// Progress describes a run after an epoch.
type Progress = model.Progress

// Epoch is a run as Settings.Monitor sees it. Any error of a monitor ends the run with that error, except ErrStop.
// Its time does not count as training. If newton has to start again in float64, so do the epochs.
type Epoch = model.Epoch

// NoExtraUnits is the Settings.ExtraUnits that trains exactly as many hidden units as the rank.
const NoExtraUnits = -1

// The methods of Fit.
const (
	Autoencoder model.Method = "autoencoder"
	SVD         model.Method = "svd"
)

// The optimisers. Newton trains only the linear network under the squared error. For a ReLU or layers it finds
// the start, and Adam trains from there; Adam also stands in for it with any other network or a program's own loss.
// Denoising and Observed have their own optimiser, and take none of these.
const (
	Newton model.Optimizer = "newton" // over-relaxed, incremental alternating least squares; no learning rate
	Adam   model.Optimizer = "adam"
	SGD    model.Optimizer = "sgd"  // with momentum
	Muon   model.Optimizer = "muon" // orthogonalised momentum; on the linear network it reaches the SVD
)

// The losses.
const (
	// Squared is the sum of squared differences over all cells, whose optimum is the SVD.
	Squared model.Loss = "squared"
	// Denoising predicts each cell from the others of its row, which ranks empty cells far better.
	Denoising model.Loss = "denoising"
	// Observed is the squared error of the known cells alone, with biases; see data.NewPartial.
	Observed model.Loss = "observed"
	// Multinomial is the negative log likelihood of each row's counts. The prediction is the row's shares.
	Multinomial model.Loss = "multinomial"
	// Poisson is that of each count on its own. The prediction is its rate.
	Poisson model.Loss = "poisson"
	// Bernoulli is the cross-entropy of cells from 0 to 1. The prediction is each cell's chance.
	Bernoulli model.Loss = "bernoulli"
)
