// Package newton trains the linear network under the squared error, with no learning rate. It is
// alternating least squares, made incremental, over-relaxed and given extra units; flow.Newton has
// its step and its letters.
package newton

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/measure"
	"github.com/lowrank-go/lowrank/internal/safetensors"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// Newton starts in single precision where that may do, and starts again in double where it turns out not to.
const (
	single = "newton32"
	Double = "newton64"
)

// Epochs is the default limit.
const Epochs = 500

// Trainer takes biases by centring the rows.
var Trainer = stage.Trainer{
	Name: "newton", Subject: "newton", Epochs: Epochs, Tolerance: stage.DefaultTolerance,
	Needs:  stage.Needs{Linear: true, SquaredError: true},
	Takes:  stage.Takes{Epochs: true, Checkpoint: true, Architecture: true, L2: true, ExtraUnits: true},
	Stages: map[string]stage.Opener{single: open[float32], Double: open[float64]},
	First:  firstStage,
}

// optimizer keeps a code for every row. Units that the matrix has no direction for are zero throughout.
type optimizer[T kernel.Float] struct {
	run    *stage.Run
	set    *batch.Set[T]
	scale  float64 // of the batches
	graph  *flow.Newton[T]
	joined int  // how many batches make one step
	track  bool // whether T'T is updated from each batch or computed anew

	codes             kernel.Dense[T] // H, in the order of the batches, padded to whole batches
	sums              kernel.Dense[T] // T = M'H
	codeGram, sumGram linalg.Matrix   // S = H'H and T'T, of the moving units
	overlaps          linalg.Matrix   // V'T: a row for each frozen unit, and a column for each moving one
	state             state
}

// state is the optimiser's state beside its matrices.
type state struct {
	// Energies are the squared singular values that the units had when last aligned, descending.
	Energies []float64
	// Motion has each unit's squared steps in this epoch.
	Motion     []float64
	Relaxation []float64
	// Drift estimates how far T is from M'H, in roundings.
	Drift float64
	trend
	// Started is the first epoch that had all the present units.
	Started int
	// Frozen counts the first units, which have converged and no longer move. FrozenLoss is what they had still to gain.
	Frozen     int     `json:",omitzero"`
	FrozenLoss float64 `json:",omitzero"`
	// Thawed is set once freezing has proved premature.
	Thawed bool `json:",omitzero"`
	// Cold is set once a warm start has been given up.
	Cold bool `json:",omitzero"`
	// Joined is set if one process takes several batches in a step.
	Joined bool `json:",omitzero"`
}

// firstStage chooses the precision to start in.
func firstStage(r *stage.Run) string {
	s, width := r.Source, r.Plan.Width()
	small := (s.Entries+(s.Rows+s.Cols)*width)*width < 1<<21
	if small || blind(r) || r.Plan.Tolerance < stage.DefaultTolerance/10 || s.RawNorm > 100*s.Norm && !s.Dense() {
		return Double
	}
	return single
}

const mostInABatch = 1 << 14

// BatchSize gives a few batches an epoch: more would save an epoch or two, but each step
// has a fixed cost that only some thousand rows make up for.
func BatchSize(rows int) int {
	const least, worthAStep = 256, 1500
	batches := max(2, min(4, rows/worthAStep), (rows+mostInABatch-1)/mostInABatch)
	return max(least, (rows+batches-1)/batches)
}

// unitsOutweighRows reports whether a step's solve for the units costs so much that one step an epoch is quickest.
func unitsOutweighRows(rows, width int) bool {
	return width >= 256 && rows <= min(4*width, mostInABatch)
}

// spansAll reports whether there are as many units as the matrix has directions.
func spansAll(s *batch.Source, units int) bool { return units == min(s.Rows, s.Cols) }

// blind reports whether no unit shows the gap that sets newton's rate.
func blind(r *stage.Run) bool {
	return r.Plan.ExtraUnits == 0 && r.Plan.Rank < min(r.Source.Rows, r.Source.Cols)
}

func need[T kernel.Float](r *stage.Run, width int) batch.Need {
	s, row := r.Source, float64(width*kernel.SizeOf[T]())
	copies := 2 // of T
	if s.Processes != nil || tall(s) {
		copies = 3
	}
	finishing := 8 * float64(width) * float64(3*s.Cols+12*width)
	if r.Plan.Init != nil {
		finishing = max(finishing, float64((3*probes+2*width)*kernel.SizeOf[T]()*s.Cols))
	}
	return r.Need(kernel.SizeOf[T](), row*float64(s.Own+copies*s.Cols)+finishing, 7*row)
}

func open[T kernel.Float](ctx context.Context, r *stage.Run, saved *safetensors.File) (stage.Optimizer, error) {
	s, width := r.Source, r.Plan.Width()+r.At.AddedUnits
	preferred := sharedBatchSize(s)
	if saved == nil && unitsOutweighRows(s.Rows, width) { // a checkpoint that records no size has the usual one
		preferred = s.Rows
	}
	size, err := r.BatchSize(preferred, need[T](r, width))
	if err != nil {
		return nil, err
	}
	n := &optimizer[T]{run: r, scale: s.UnitScale()}
	if n.set, err = batch.NewSet[T](ctx, s, size, n.scale, r.Random(stage.DealingStream)); err != nil {
		return nil, err
	}
	n.build(width)
	if saved != nil {
		safetensors.GetJSON(saved, "newton", &n.state)
	} else {
		n.state.Joined = s.Processes == nil && tall(s)
	}
	n.joinBatches()
	if saved != nil {
		err = n.restore(saved)
	} else {
		err = n.start(ctx, r.OwnRandom(stage.WeightStream), 0)
	}
	if err != nil {
		n.Close()
		return nil, err
	}
	return n, nil
}

// build makes the graph for that many units.
func (n *optimizer[T]) build(width int) {
	n.sums = kernel.NewDense[T](n.run.Source.Cols, width)
	n.graph = flow.NewNewton(n.sums)
}

// sparseCost is the time of a product with the whole matrix, in multiply-adds of Gemm for each unit.
func (n *optimizer[T]) sparseCost() int { return 6 * n.run.Source.Entries }

// arrange fits the graph to the number of frozen units.
func (n *optimizer[T]) arrange() {
	s, moving := n.run.Source, n.sums.Cols-n.state.Frozen
	n.track = !n.together() && n.sparseCost()+s.Rows*moving < n.set.Len()*s.Cols*moving/2
	if n.together() {
		n.graph.Deferred = kernel.NewDense[T](s.Cols, moving)
	}
	n.graph.Arrange(n.state.Frozen, n.track)
}

// moving views the units that are not frozen.
func (n *optimizer[T]) moving(units kernel.Dense[T]) kernel.Dense[T] {
	return units.ColRange(n.state.Frozen, units.Cols)
}

// start gives the rows random codes in the units that have none yet, and fits the decoder to them.
func (n *optimizer[T]) start(ctx context.Context, rng *rand.Rand, epoch int) error {
	rows, width, kept := n.set.Room(), n.sums.Cols, n.codes
	n.state = state{Relaxation: slices.Repeat([]float64{1}, width), Motion: make([]float64, width),
		Started: epoch, Cold: n.state.Cold, Joined: n.state.Joined}
	n.arrange()
	n.codes = linalg.Uniform[T](rows, width, rng)
	n.codes.RowRange(n.run.Source.Own, rows).Zero()
	if kept.Cols > 0 {
		n.codes.ColRange(0, kept.Cols).CopyFrom(kept)
	} else if err := n.warm(ctx, rng); err != nil {
		return err
	}
	return n.realign(ctx)
}

func (n *optimizer[T]) Batches() int { return (n.set.Len() + n.joined - 1) / n.joined }

func (n *optimizer[T]) Close() { n.set.Close() }

func (n *optimizer[T]) Step(ctx context.Context, _, i int) error {
	mixing, weakest := n.mixing()
	if weakest < math.Sqrt(kernel.Epsilon[T]()) {
		// The units have grown too alike to solve for.
		if err := n.align(ctx, toSolve); err != nil {
			return err
		}
		mixing, _ = n.mixing()
	}
	if n.together() {
		return n.stepTogether(i, mixing)
	}
	move, err := n.move(i, mixing)
	switch {
	case err != nil:
		return err
	case n.track:
		linalg.AddSymmetrised(n.sumGram, 1, move.SumGramChange)
	default:
		n.sumGram = kernel.Gram(n.moving(n.sums))
	}
	return nil
}

// move takes batch i's step in the codes, and in all the sums over rows but T'T.
func (n *optimizer[T]) move(i int, mixing kernel.Dense[T]) (move flow.Move[T], err error) {
	x, err := n.set.At(i)
	if err != nil || x.Rows == 0 {
		return move, err
	}
	remembered, motion := n.codes.RowRange(i*n.set.Size, i*n.set.Size+x.Rows), n.state.Motion[n.state.Frozen:]
	if move, err = n.graph.Step(x, remembered, mixing, n.state.Relaxation[n.state.Frozen:]); err != nil {
		return move, err
	}
	kernel.AddScaled(n.moving(remembered), 1, move.Step, n.moving(remembered))
	kernel.Axpy(motion, 1, move.Motion, motion)
	kernel.AddScaled(n.overlaps, 1, move.OverlapChange, n.overlaps)
	linalg.AddSymmetrised(n.codeGram, 2, move.HalfCodeGramChange)
	return move, nil
}

// mixing returns A, and the least share of a unit's T that is independent of the units before it.
// Its rows for the frozen units take V out of T.
func (n *optimizer[T]) mixing() (mixing kernel.Dense[T], weakest float64) {
	gram := n.freeSumGram()
	k, weakest := linalg.Whiten(gram)
	for j := range min(n.state.Frozen, 1) * gram.Rows {
		weakest = min(weakest, 1/(k.Row(j)[j]*k.Row(j)[j]*n.sumGram.Row(j)[j]))
	}
	inverseRoot, half, mixing := kernel.Convert[T](k), kernel.NewDense[T](k.Rows, k.Rows), kernel.NewDense[T](n.sums.Cols, k.Rows)
	own := mixing.RowRange(n.state.Frozen, mixing.Rows)
	kernel.Gemm(half, 1, inverseRoot, kernel.Convert[T](n.codeGram), kernel.TransposeA|kernel.UpperA)
	kernel.Gemm(own, 1, inverseRoot, half, kernel.UpperA)
	kernel.Gemm(mixing.RowRange(0, n.state.Frozen), -1, kernel.Convert[T](n.overlaps), own, 0)
	return mixing, weakest
}

func (n *optimizer[T]) EndEpoch(ctx context.Context, epoch int) (stage.Status, error) {
	n.state.Drift += float64(n.Batches()) / 8 // a step too small for T's last digit is lost, and those losses do not cancel
	if err := n.align(ctx, toJudge); err != nil {
		return stage.Status{}, err
	}
	e := n.estimator()
	v := e.judge(epoch - n.state.Started)
	n.state.trend = v.trend
	s := stage.Status{Loss: e.remaining() / (n.scale * n.scale), Stop: v.stop, EpochsLeft: v.epochsLeft}
	switch {
	case v.needsDouble:
		return s, stage.ErrNeedsDouble
	case s.Stop == model.Converged && n.warmStarted():
		return n.confirm(ctx, epoch+1, s)
	}
	var err error
	if s.Stop == "" {
		err = n.freeze(ctx, epoch-n.state.Started)
	}
	clear(n.state.Motion)
	n.relax()
	if err == nil && s.Stop == "" {
		err = n.widen(ctx, epoch+1, s)
	}
	return s, err
}

// relax sets how far each unit overshoots in the next epoch. A unit converges slowly, and gains
// from overshooting, as far as its energy is near that of the directions left outside all units.
// The weakest unit stands in for those.
func (n *optimizer[T]) relax() {
	energies := n.state.Energies
	for i := range energies {
		n.state.Relaxation[i] = 1
		if own := energies[min(i, n.run.Plan.Rank-1)]; own > 0 && !spansAll(n.run.Source, len(energies)) {
			n.state.Relaxation[i] += 0.9 * math.Pow(energies[len(energies)-1]/own, 1.5)
		}
	}
}

func (n *optimizer[T]) Fitted(ctx context.Context) (*model.Autoencoder, error) {
	// Extra units that nearly tie with the last one kept are told apart in float64.
	energies, rank := n.state.Energies, n.run.Plan.Rank
	units := rank
	for units < len(energies) && (energies[units] > 0.995*energies[rank-1] || n.delicate()) {
		units++
	}
	f, err := measure.Project(ctx, n.run.Source, kernel.Convert[float64](n.sums.ColRange(0, units)))
	if err != nil {
		return nil, err
	}
	f = f.Truncate(rank)
	if !n.run.WarmingUp() {
		f = f.Shrink(n.run.Plan.L2)
	}
	return n.run.Linear(f)
}

func (n *optimizer[T]) Save(f *safetensors.File) {
	if n.codes.Rows > 0 {
		safetensors.PutMatrix(f, "codes", n.codes)
	}
	safetensors.PutMatrix(f, "sums", n.sums)
	safetensors.PutMatrix(f, "code_gram", n.codeGram)
	safetensors.PutMatrix(f, "sum_gram", n.sumGram)
	safetensors.PutJSON(f, "newton", n.state)
	if n.state.Frozen > 0 {
		safetensors.PutMatrix(f, "overlaps", n.overlaps)
	}
}

func (n *optimizer[T]) restore(f *safetensors.File) error {
	width := n.sums.Cols
	n.codes = kernel.NewDense[T](0, width)
	if n.set.Room() > 0 {
		n.codes = safetensors.GetMatrix[T](f, "codes") // not copied: it is most of the memory
	}
	frozen, moving := n.state.Frozen, width-n.state.Frozen
	if frozen < 0 || frozen >= n.run.Plan.Rank {
		return stage.ErrDamaged
	}
	n.codeGram, n.sumGram, n.overlaps = kernel.NewDense[float64](moving, moving), kernel.NewDense[float64](moving, moving), kernel.NewDense[float64](frozen, moving)
	n.arrange()
	return stage.Intact(f, n.codes.Rows == n.set.Room() && n.codes.Cols == width &&
		len(n.state.Motion) == width && len(n.state.Energies) == width && len(n.state.Relaxation) == width &&
		(frozen == 0 || stage.Restore(f, "overlaps", n.overlaps)) &&
		stage.Restore(f, "sums", n.sums) && stage.Restore(f, "code_gram", n.codeGram) && stage.Restore(f, "sum_gram", n.sumGram))
}
