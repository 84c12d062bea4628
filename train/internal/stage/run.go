package stage

import (
	"cmp"
	"fmt"
	"math/rand/v2"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/loss"
	"github.com/lowrank-go/lowrank/internal/network"
	"github.com/lowrank-go/lowrank/internal/network/flow"
	"github.com/lowrank-go/lowrank/internal/network/measure"
	"github.com/lowrank-go/lowrank/model"
)

// The independent streams of random numbers that one seed gives.
const (
	DealingStream = iota + 2
	WeightStream
	FirstEpochStream
	WideningStream  = -1 << 32 // plus the number of units
	NewColumnStream = -1
	NoiseStream     = -2 << 32 // plus the epoch
	RevivalStream   = -3 << 32 // plus the epoch
	ProbeStream     = -2
)

// DefaultTolerance is tight enough for a run to be judged equivalent.
const DefaultTolerance = 1e-10

// Plan is a run with every default filled in. Two runs with one plan and one matrix are the same run.
// Its Training is what the model records, and what a checkpoint is known by.
type Plan struct {
	model.Training
	Rank    int
	Network network.Description
	Loss    *loss.Loss
	Method  Method
	// LinearStart marks a run whose first stage is newton's, which finds the start for Method.
	LinearStart bool
	// OwnLoss marks a loss that a program defines.
	OwnLoss bool
	// Precise is the Method's, on the linear network under the squared error.
	Precise bool

	Epochs int // at most
	// WatchAngle also holds the estimated angle to what equivalence needs.
	WatchAngle bool
	// Widen lets newton add units.
	Widen bool
	// Asked has zeros where the run may choose.
	Asked struct {
		Optimizer         string
		BatchSize, Epochs int
		Rate              float64
	}
}

// DropoutShare is the share of input cells that gradient descent hides.
func (p Plan) DropoutShare() float64 { return *cmp.Or(p.Dropout, new(0.0)) }

// StartsTrained reports whether gradient descent starts from weights that fit already. Unlike Run.Start, it holds after a resume.
func (p Plan) StartsTrained() bool { return p.LinearStart || p.WarmStart }

// AimsAtSVD reports whether the SVD is the run's optimum.
func (p Plan) AimsAtSVD() bool {
	return p.Network.Linear() && p.Loss.Quadratic && p.DropoutShare() == 0
}

// Width is the number of units that training starts with.
func (p Plan) Width() int { return p.Rank + p.ExtraUnits }

// Linear returns the run's network for those factors.
func (p Plan) Linear(f measure.Factors) Fitted {
	return Fitted{Network: network.FromMatrices(f.Weights, p.Loss), Factors: f}
}

// Position is how far a run has come.
type Position struct {
	Stage        string
	Epoch, Batch int
	History      []float64
	BatchSize    int     // 0 until it is chosen, and in a checkpoint that does not record it
	KeptEpoch    int     `json:",omitzero"` // by a monitor
	KeptLoss     float64 `json:",omitzero"` // on held-out rows
	AddedUnits   int     // by widening, in this stage or one before
}

// Run is what an optimiser sees of its run.
type Run struct {
	Source *batch.Source
	Plan   Plan
	At     Position
	Stop   model.Stop // empty until the stage has ended
	// Start has the weights to start from, or is nil. They may have more or fewer units than the run.
	Start flow.Weights[float64]
	// StartsLinear says that Start is the linear network, of a matrix that is centred by StartMean more than the run's.
	StartsLinear bool
	StartMean    []float64
	Notice       func(text string)

	// These an optimiser sets.

	LastRate float64 // the learning rate that it ended with, if it may have lowered it
	Crowded  bool    // whether newton wants more units
}

// Random returns one of the streams.
func (r *Run) Random(stream int) *rand.Rand {
	return rand.New(rand.NewPCG(r.Plan.Seed, uint64(stream)))
}

// OwnRandom returns a stream that differs between the processes, for numbers that belong to their rows.
func (r *Run) OwnRandom(stream int) *rand.Rand {
	return r.Random(stream + r.Source.Processes.Index()<<40)
}

// WarmingUp reports whether this stage only finds the linear start of another network.
func (r *Run) WarmingUp() bool { return r.Plan.LinearStart && r.Plan.Method.Stages[r.At.Stage] == nil }

// BatchSize returns the size asked for, or the default, reduced to fit the memory limit. A resumed
// stage keeps the size that it had.
func (r *Run) BatchSize(preferred int, need batch.Need) (size int, err error) {
	least := min(preferred, 64)
	if r.Plan.Asked.BatchSize > 0 && !r.WarmingUp() {
		least, preferred = r.Plan.Asked.BatchSize, r.Plan.Asked.BatchSize
	}
	if r.At.BatchSize > 0 {
		least, preferred = r.At.BatchSize, r.At.BatchSize
	}
	if r.At.BatchSize == 0 || r.Source.Budget.Limit == 0 { // a resumed stage has run under this limit
		r.At.BatchSize, err = r.Source.Fit(need, least, preferred)
	}
	if !r.WarmingUp() {
		r.Plan.BatchSize = r.At.BatchSize
	}
	return r.At.BatchSize, err
}

// Need describes the memory of a stage, beside its batches.
func (r *Run) Need(precision int, fixed, perRow float64) batch.Need {
	return batch.Need{
		Job: fmt.Sprintf("training at rank %d", r.Plan.Rank), Fixed: fixed, PerRow: perRow, Precision: precision,
		Dealer: func() *rand.Rand { return r.Random(DealingStream) },
	}
}
