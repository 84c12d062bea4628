package model

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/measure"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/internal/safetensors"
)

// Spread is what is usual for a network's rows.
type Spread struct {
	// Mean and Covariance are the codes'. A wide or sparse code has only its variances, in one row.
	Mean       []float64
	Covariance *mat.Dense
	// Noise is a row's mean loss above that of a perfect prediction, for each of the columns that the code leaves free.
	Noise float64
	// Limit is the Misfit.Score that 1% of ordinary rows exceed, or 0 if it is not known.
	Limit float64
}

// Calibrate sets the Spread from the rows that the network was trained on. Scores, Deviations and Loadings need it.
func (a *Autoencoder) Calibrate(ctx context.Context, x mat.Matrix) error {
	p, err := a.Prepare(x)
	if err != nil {
		return err
	}
	defer p.Close()
	b := *a
	if b.Spread, err = on(ctx, a, p, batch.Unmeasured, a.codeSpread); err != nil {
		return err
	}
	rows, _, _, err := processes.Shape(p)
	if err != nil {
		return err
	}
	misfits, err := b.sampleMisfits(ctx, p, rows)
	if err != nil {
		return err
	}
	var scores []float64
	var loss, excess float64
	for _, m := range misfits {
		loss, excess = loss+m.Loss/float64(len(misfits)), excess+m.Excess/float64(len(misfits))
	}
	const rounding = 1e-14
	b.Spread.Noise = max(excess, rounding*a.Training.SquaredNorm/float64(rows), math.SmallestNonzeroFloat32) / float64(max(1, a.columns-a.active()))
	for _, m := range misfits {
		scores = append(scores, m.Distance+m.Excess/b.Spread.Noise)
	}
	// New rows fit less well than those that were trained on.
	optimism := float64(rows+a.rank) / float64(max(rows-a.rank-1, rows/2, 1))
	if a.Training.Validated.Rows > 0 && !a.Form().Random {
		optimism = max(optimism, 1+(a.Training.Validated.Loss-loss)/(b.Spread.Noise*float64(a.columns)))
	}
	b.Spread.Limit = optimism * upperPercent(scores)
	a.Spread = b.Spread
	return nil
}

// active is how many units a row uses.
func (a *Autoencoder) active() int { return min(a.rank, cmp.Or(a.Form().Code.Active, a.rank)) }

// sampleMisfits returns those of as many rows, from all processes, as can be rebuilt in about a second.
func (a *Autoencoder) sampleMisfits(ctx context.Context, p *data.Prepared, rows int) ([]Misfit, error) {
	const leastRows, mostRows, mostWork = 1000, 20000, 1 << 32
	own, _ := p.Dims()
	wanted := max(leastRows, min(mostRows, mostWork/(a.columns*(a.rank+50))))
	sample, err := p.Select(indices.Spread(own, (wanted*own+rows-1)/rows))
	if err != nil {
		return nil, err
	}
	misfits, err := a.Misfits(ctx, sample)
	if err != nil {
		return nil, err
	}
	all, err := processes.Gather(processes.Of(p), slices.DeleteFunc(misfits, func(m Misfit) bool { return math.IsNaN(m.Loss) }))
	return slices.Concat(all...), err
}

// upperPercent extends the scores' median and 90th percentile to the 99th, so that odd rows among them do not move it.
// The cube root of a sum of squares is close to normal (Wilson and Hilferty, 1931).
func upperPercent(scores []float64) float64 {
	const normal90, normal99 = 1.2816, 2.3263
	slices.Sort(scores)
	middle, high := math.Cbrt(scores[len(scores)/2]), math.Cbrt(scores[len(scores)*9/10])
	return max(math.Pow(middle+(high-middle)*normal99/normal90, 3), math.SmallestNonzeroFloat32)
}

// codeSpread leaves the noise and the limit at zero.
func (a *Autoencoder) codeSpread(ctx context.Context, s *batch.Source) (*Spread, error) {
	const mostCorrelated = 512
	forward, err := a.output()
	if err != nil {
		return nil, err
	}
	sums, products := make([]float64, a.rank), kernel.NewDense[float64](1, a.rank)
	correlated := a.rank <= mostCorrelated && a.Form().Code.Active == 0
	if correlated {
		products = kernel.NewDense[float64](a.rank, a.rank)
	}
	err = measure.EachCodes(ctx, s, forward, func(_ int, _ *batch.Batch[float64], codes linalg.Matrix) error {
		codes = codes.ColRange(0, a.rank)
		floats.Add(sums, codes.ColumnSums())
		if correlated {
			kernel.AddScaled(products, 1, kernel.Gram(codes), products)
		} else {
			floats.Add(products.Row(0), codes.ColumnSquares())
		}
		return nil
	})
	if err == nil {
		err = processes.Sum(s.Processes, sums, products.Data)
	}
	floats.Scale(1/float64(s.Rows), sums)
	covariance := kernel.ToGonum(products)
	covariance.Apply(func(i, j int, v float64) float64 {
		if !correlated {
			i = j
		}
		return v/float64(s.Rows) - sums[i]*sums[j]
	}, covariance)
	return &Spread{Mean: sums, Covariance: covariance}, err
}

func (s *Spread) variances() (variances []float64) {
	rows, _ := s.Covariance.Dims()
	for unit := range s.Mean {
		variances = append(variances, max(0, s.Covariance.At(unit%rows, unit)))
	}
	return variances
}

// precision returns the function that multiplies by the inverse of the covariance.
func (s *Spread) precision() func(dst, code []float64) {
	const rounding = 1e-13
	variances, factor := s.variances(), kernel.FromGonum(s.Covariance).Clone()
	floor := rounding*(floats.Max(variances)+floats.Dot(s.Mean, s.Mean)) + math.SmallestNonzeroFloat32
	if floats.AddConst(floor, variances); factor.Rows > 1 {
		for unit, variance := range variances {
			factor.Row(unit)[unit] = variance
		}
		linalg.Cholesky(factor)
	}
	return func(dst, code []float64) {
		if factor.Rows == 1 {
			floats.DivTo(dst, code, variances)
		} else {
			copy(dst, code)
			linalg.SolveCholesky(factor, dst)
		}
	}
}

// distances returns the function that gives a code's Hotelling's T².
func (s *Spread) distances() func(code []float64) float64 {
	precision, centred, weighted := s.precision(), make([]float64, len(s.Mean)), make([]float64, len(s.Mean))
	return func(code []float64) float64 {
		precision(weighted, floats.SubTo(centred, code, s.Mean))
		return floats.Dot(centred, weighted)
	}
}

// first is the spread of that many units, whose losses are not known.
func (s *Spread) first(units int) *Spread {
	if s == nil {
		return nil
	}
	rows, _ := s.Covariance.Dims()
	return &Spread{Mean: s.Mean[:units], Covariance: mat.DenseCopyOf(s.Covariance.Slice(0, min(rows, units), 0, units))}
}

// Deviations returns each unit's standard deviation over the training rows. Codes that are divided by them are whitened.
func (a *Autoencoder) Deviations() ([]float64, error) {
	if a.Spread == nil {
		return nil, fault.Errorf(data.ErrInvalid, "the model does not hold the spread of its codes; Autoencoder.Calibrate adds that")
	}
	deviations := a.Spread.variances()
	for unit, variance := range deviations {
		deviations[unit] = math.Sqrt(variance)
	}
	return deviations, nil
}

// Loadings is columns x rank: each row of the Decoder, times its unit's deviation. For PCA of scaled columns, they are correlations.
// A variational unit has its prior's deviation of one, as a factor has in factor analysis.
func (a *Autoencoder) Loadings() (*mat.Dense, error) {
	deviations, err := a.Deviations()
	if err != nil {
		return nil, err
	}
	loadings := kernel.FromGonum(a.Decoder).Transposed()
	if !a.Training.Variational {
		loadings.ScaleColumns(deviations)
	}
	return kernel.ToGonum(loadings), nil
}

func putSpread(f *safetensors.File, s *Spread) {
	if s != nil {
		safetensors.PutVector(f, "code_mean", s.Mean)
		safetensors.PutMatrix(f, "code_covariance", kernel.FromGonum(s.Covariance))
		safetensors.PutVector(f, "noise_and_limit", []float64{s.Noise, s.Limit})
	}
}

func getSpread(f *safetensors.File, rank int) (*Spread, error) {
	if !f.Has("code_mean") {
		return nil, nil
	}
	mean, numbers := safetensors.GetVector(f, "code_mean"), safetensors.GetVector(f, "noise_and_limit")
	covariance := safetensors.GetMatrix[float64](f, "code_covariance")
	if len(mean) != rank || len(numbers) != 2 || covariance.Cols != rank || covariance.Rows != rank && covariance.Rows != 1 {
		return nil, errors.New("the spread of the codes does not match the rank")
	}
	return &Spread{mean, kernel.ToGonum(covariance), numbers[0], numbers[1]}, nil
}
