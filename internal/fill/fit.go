package fill

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/weigh"
)

const (
	sampleRows, sampleCells = 3000, 1 << 22
	hiddenShare             = 0.1 // of the known cells, to choose the rank by
	trialSteps, finalSteps  = 6, 30
)

var trialRanks = []int{1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48}

// Fit learns a model from the known cells of m, by regularised iterative PCA (Josse and Husson, 2012) of a sample of its
// standardised rows. It takes the rank that best predicts some known cells, which it hides for that. A matrix always gets the same model.
func Fit(m weigh.Matrix) (*Model, error) {
	c, err := describe(m)
	if err != nil {
		return nil, err
	}
	s, err := newSample(m, c)
	if err != nil {
		return nil, err
	}
	order := indices.Ascending(c.mean)
	s.sort(order)
	s.setRank(s.chooseRank())
	s.settle(finalSteps)
	axes := s.axes.Clone()
	for place, j := range order {
		c.mean[j] += s.shift[place] * c.scale[j]
		copy(axes.Row(j), s.axes.Row(place))
	}
	fitted := New(c.mean, c.scale, axes, s.shrinkage)
	fitted.low, fitted.high = c.low, c.high
	return fitted, nil
}

// columns is what the known cells show of each.
type columns struct{ mean, scale, low, high []float64 }

// describe bounds a column a little outside its known cells, but keeps it from 0 up, or within 0 and 1, if those are.
func describe(m weigh.Matrix) (columns, error) {
	rows, width := m.Dims()
	known, absent := slices.Repeat([]float64{float64(rows)}, width), slices.Repeat([]float64{float64(rows)}, width)
	c := columns{mean: make([]float64, width), scale: make([]float64, width)}
	c.low, c.high = slices.Repeat([]float64{math.Inf(1)}, width), slices.Repeat([]float64{math.Inf(-1)}, width)
	err := m.EachRow(func(_ int, columns []int32, values []float64) {
		for p, j := range columns {
			absent[j]--
			if v := values[p]; math.IsNaN(v) {
				known[j]--
			} else {
				c.mean[j], c.low[j], c.high[j] = c.mean[j]+v, min(c.low[j], v), max(c.high[j], v)
			}
		}
	})
	if err != nil {
		return c, err
	}
	for j := range c.mean {
		c.mean[j] /= max(1, known[j])
		if absent[j] > 0 || known[j] == 0 {
			c.low[j], c.high[j] = min(c.low[j], 0), max(c.high[j], 0)
		}
	}
	err = m.EachRow(func(_ int, columns []int32, values []float64) {
		for p, j := range columns {
			if miss := values[p] - c.mean[j]; !math.IsNaN(miss) {
				c.scale[j] += miss * miss
			}
		}
	})
	for j, mean := range c.mean {
		c.scale[j] = math.Sqrt((c.scale[j] + absent[j]*mean*mean) / max(1, known[j]))
		span := c.high[j] - c.low[j]
		c.low[j], c.high[j] = widened(c.low[j], c.high[j], 3*c.scale[j])
		c.scale[j] = max(c.scale[j], span/6) // or a few rare values would have axes to themselves
		if c.scale[j] <= 1e-11*math.Abs(mean) {
			c.scale[j] = max(1, math.Abs(mean))
		}
	}
	return c, err
}

func widened(low, high, margin float64) (float64, float64) {
	switch {
	case low < 0:
		return low - margin, high + margin
	case high > 1:
		return max(0, low-margin), high + margin
	}
	return max(0, low-margin), min(1, high+margin)
}

// sample is standardised rows with their unknown cells filled so far, and the axes that filled them.
type sample struct {
	rows    linalg.Matrix
	unknown [][]int32 // for each row
	shift   []float64 // that has been taken from each column, to keep it centred

	axes      linalg.Matrix // orthonormal
	shrinkage []float64
	rng       *rand.Rand
}

// newSample draws from the rows that have a known cell.
func newSample(m weigh.Matrix, c columns) (*sample, error) {
	_, width := m.Dims()
	s := &sample{rng: rand.New(rand.NewPCG(1, 1)), shift: make([]float64, width), axes: kernel.NewDense[float64](width, 0)}
	var candidates []int
	err := m.EachRow(func(i int, _ []int32, values []float64) {
		if !weigh.NoneKnown(values, width) {
			candidates = append(candidates, i)
		}
	})
	s.rng.Shuffle(len(candidates), func(a, b int) { candidates[a], candidates[b] = candidates[b], candidates[a] })
	chosen := slices.Sorted(slices.Values(candidates[:min(len(candidates), sampleRows, max(100, sampleCells/width))]))
	if err == nil {
		err = memory.Check("filling the unknown cells", 16*float64(len(chosen)+4*slices.Max(trialRanks))*float64(width))
	}
	if err != nil {
		return nil, err
	}
	s.rows = kernel.NewDense[float64](len(chosen), width)
	return s, m.EachRow(func(i int, columns []int32, values []float64) {
		at := len(s.unknown)
		if at == len(chosen) || chosen[at] != i {
			return
		}
		row, unknown := s.rows.Row(at), []int32(nil)
		for p, j := range columns {
			row[j] = values[p]
			if math.IsNaN(values[p]) {
				row[j], unknown = c.mean[j], append(unknown, j)
			}
		}
		floats.Sub(row, c.mean)
		floats.Div(row, c.scale)
		s.unknown = append(s.unknown, unknown)
	})
}

// sort puts the columns in that order and the rows in order of their length, so that the file's order has no say in the random draws.
func (s *sample) sort(order []int) {
	lengths, places := make([]float64, s.rows.Rows), indices.Ascending(order)
	for i := range lengths {
		copy(s.rows.Row(i), indices.Pick(s.rows.Row(i), order))
		lengths[i] = kernel.Dot(s.rows.Row(i), s.rows.Row(i))
		for p, j := range s.unknown[i] {
			s.unknown[i][p] = int32(places[j])
		}
		slices.Sort(s.unknown[i])
	}
	before, byLength := s.rows.Clone(), indices.Ascending(lengths)
	for i, from := range byLength {
		copy(s.rows.Row(i), before.Row(from))
	}
	s.unknown = indices.Pick(s.unknown, byLength)
}

// chooseRank tries higher ranks until two in a row predict the hidden cells no better. Rank 0 is the columns' means.
func (s *sample) chooseRank() (best int) {
	trial := &sample{rows: s.rows.Clone(), shift: slices.Clone(s.shift), axes: s.axes, rng: s.rng}
	hidden := make([][]int32, s.rows.Rows)
	for i, unknown := range s.unknown {
		for j := range int32(s.rows.Cols) {
			if _, isUnknown := slices.BinarySearch(unknown, j); !isUnknown && s.rng.Float64() < hiddenShare {
				hidden[i], trial.rows.Row(i)[j] = append(hidden[i], j), 0
			}
		}
		trial.unknown = append(trial.unknown, slices.Concat(unknown, hidden[i]))
	}
	miss := func() (total float64) {
		for i, columns := range hidden {
			for _, j := range columns {
				total += math.Pow(trial.rows.Row(i)[j]+trial.shift[j]-s.rows.Row(i)[j], 2)
			}
		}
		return total
	}
	least, failures := miss(), 0
	for _, rank := range trialRanks {
		if rank >= s.directions() || failures == 2 {
			break
		}
		trial.setRank(rank)
		trial.settle(trialSteps)
		failures++
		if total := miss(); total < least {
			best, least, failures, s.axes = rank, total, 0, trial.axes
		}
	}
	return best
}

// directions is how many the centred rows can have.
func (s *sample) directions() int { return min(s.rows.Rows-1, s.rows.Cols) }

// setRank adds random axes.
func (s *sample) setRank(rank int) {
	grown := linalg.Uniform[float64](s.rows.Cols, rank, s.rng)
	grown.ColRange(0, s.axes.Cols).CopyFrom(s.axes)
	s.axes = grown
}

// settle finds axes and fills by them in turn, until the cells stay still.
func (s *sample) settle(steps int) {
	for step := 0; step < steps && s.axes.Cols > 0; step++ {
		s.findAxes()
		if moved := s.refill(); step > 1 && moved < 1e-3 {
			return
		}
	}
}

// findAxes centres the rows, and takes one step of subspace iteration.
func (s *sample) findAxes() {
	n, rank, means := s.rows.Rows, s.axes.Cols, s.rows.ColumnSums()
	floats.Scale(1/float64(n), means)
	floats.Add(s.shift, means)
	total, known := 0.0, float64(n*s.rows.Cols)
	for i := range n {
		floats.Sub(s.rows.Row(i), means)
		total, known = total+kernel.Dot(s.rows.Row(i), s.rows.Row(i)), known-float64(len(s.unknown[i]))
	}
	basis := kernel.Cross(s.rows, kernel.Mul(s.rows, s.axes))
	linalg.Orthonormalize(basis, basis.ColRange(0, 0), s.rng)
	energies, turn := linalg.Eigen(kernel.Gram(kernel.Mul(s.rows, basis)), rank)
	s.axes = kernel.Mul(basis, turn)

	// What the axes leave lies in the known cells alone, less those that the axes and the means have used up.
	free := max(known-float64(rank*(n-1+s.rows.Cols-rank)+s.rows.Cols), 0.05*known)
	s.shrinkage = Shrinkage(energies, max(0, total-floats.Sum(energies))/free*float64(max(n, s.rows.Cols)))
}

// refill returns the root mean square of the cells' changes.
func (s *sample) refill() float64 {
	shrunk := s.axes.Clone()
	shrunk.ScaleColumns(s.shrinkage)
	codes, changes := kernel.Mul(s.rows, shrunk), make([]float64, s.rows.Rows)
	s.rows.EachRange(func(from, to int) {
		var one solver
		for i := from; i < to; i++ {
			row := s.rows.Row(i)
			one.unknown, one.code = s.unknown[i], codes.Row(i)
			for _, j := range one.unknown {
				kernel.Axpy(one.code, -row[j], shrunk.Row(int(j)), one.code)
			}
			for p, value := range one.solve(shrunk) {
				j := one.unknown[p]
				changes[i], row[j] = changes[i]+(value-row[j])*(value-row[j]), value
			}
		}
	})
	cells := 0
	for _, unknown := range s.unknown {
		cells += len(unknown)
	}
	return math.Sqrt(floats.Sum(changes) / float64(max(1, cells)))
}
