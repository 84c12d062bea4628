package stage

import (
	"fmt"
	"math/rand/v2"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/measure"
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

// Position is how far a run has come.
type Position struct {
	Stage        string
	Epoch, Batch int
	History      []float64
	BatchSize    int     // 0 until it is chosen, and in a checkpoint that does not record it
	KeptEpoch    int     `json:",omitzero"` // 0 is the start, if any state is kept
	KeptLoss     float64 `json:",omitzero"` // on the rows that chose it
	// Validated has the loss of a validation row after each epoch, and Estimates what History would have without ExactHistory.
	Validated, Estimates []float64 `json:",omitzero"`
	AddedUnits           int       // by widening, in this stage or one before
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

	// These an optimiser sets.

	AddsTerms    bool      // whether the network adds to the loss
	UnderDropout []float64 // as in model.Outcome
	LastRate     float64   // the learning rate that it ended with, if it may have lowered it
	Crowded      bool      // whether newton wants more units
}

// Notice tells of trouble that the run goes on from.
func (r *Run) Notice(text string) {
	if r.Plan.OnNotice != nil {
		r.Plan.OnNotice(text)
	}
}

// Network returns the run's network with those weights, for the rows of Source. It is the linear one while that is all that is trained.
func (r *Run) Network(units int, weights flow.Weights[float64]) (*model.Autoencoder, error) {
	recipe, scaling, matrices := r.Plan.Record(), r.Plan.Scaling, flow.ToGonum(weights)
	if r.WarmingUp() {
		recipe, scaling = model.Recipe{}, model.Scaling{}
	}
	encoder, decoder := weights[flow.Encoder].Data, weights[flow.Decoder].Data
	shareMemory := encoder != nil && decoder != nil && &encoder[0] == &decoder[0]
	if shareMemory {
		matrices[flow.Decoder] = matrices[flow.Encoder]
	}
	a, err := model.New(recipe, r.Source.Cols, units, matrices)
	if err == nil {
		a.Scaling = scaling
	}
	return a, err
}

// Linear returns the network of factors in standard form.
func (r *Run) Linear(f measure.Factors) (*model.Autoencoder, error) {
	a, err := r.Network(f.Basis.Cols, flow.Weights[float64]{flow.Encoder: f.Encoder, flow.Decoder: f.Basis})
	if err == nil {
		a.SingularValues, a.Training.Error = f.SingularValues, f.Error.Reported()
	}
	return a, err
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
func (r *Run) WarmingUp() bool { return r.Plan.LinearStart && r.Plan.Trainer.Stages[r.At.Stage] == nil }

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
