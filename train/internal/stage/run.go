package stage

import (
	"fmt"
	"math/rand/v2"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/network/flow"
	"github.com/lowrank-go/lowrank/model"
)

// The stages, as checkpoints name them. Newton starts in single precision where that may do, and
// starts again in double where it turns out not to.
const (
	NewtonSingle = "newton32"
	NewtonDouble = "newton64"
	Descending   = "descent"
	Alternating  = "alternating" // the own optimiser of a loss that has one
)

// The independent streams of random numbers that one seed gives.
const (
	DealingStream = iota + 2
	WeightStream
	FirstEpochStream
	WideningStream  = -1 << 32 // plus the number of units
	NewColumnStream = -1
	ProbeStream     = -2
)

// The defaults that the loop and the optimisers share.
const (
	DefaultTolerance = 1e-10
	NewtonEpochs     = 500
)

// Plan is a run with every default filled in. Two runs with one plan and one matrix are the same run.
type Plan struct {
	Rank       int
	Activation model.Activation
	Epochs     int
	// WatchAngle also holds the estimated angle to what equivalence needs.
	WatchAngle bool
	// Widen lets newton add units.
	Widen bool
	// AskedBatchSize and AskedRate are 0 where the run may choose.
	AskedBatchSize int
	AskedRate      float64
	Scaling        model.Scaling
	model.Training
}

// Linear reports whether the network is, but for any biases.
func (p Plan) Linear() bool { return p.Activation == model.Linear && len(p.Layers) == 0 }

// Width is the number of units that training starts with.
func (p Plan) Width() int { return p.Rank + p.ExtraUnits }

// Position is how far a run has come.
type Position struct {
	Stage        string
	Epoch, Batch int
	History      []float64
	BatchSize    int // 0 until it is chosen, and in a checkpoint that does not record it
	AddedUnits   int // by widening, in this stage or one before
}

// Run is what an optimiser sees of its run.
type Run struct {
	Source *batch.Source
	Plan   Plan
	At     Position
	Stop   model.Stop // empty until the stage has ended
	// Start has the weights to start from, or is nil. They may have more or fewer units than the run.
	Start  flow.Weights[float64]
	Notice func(text string)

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
func (r *Run) WarmingUp() bool {
	return (r.At.Stage == NewtonSingle || r.At.Stage == NewtonDouble) && r.Plan.Activation != model.Linear
}

// BatchSize returns the size asked for, or the default, reduced to fit the memory limit. A resumed
// stage keeps the size that it had.
func (r *Run) BatchSize(preferred int, need batch.Need) (size int, err error) {
	least := min(preferred, 64)
	if r.Plan.AskedBatchSize > 0 && !r.WarmingUp() {
		least, preferred = r.Plan.AskedBatchSize, r.Plan.AskedBatchSize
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
