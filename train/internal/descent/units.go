package descent

import (
	"cmp"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// A unit of a sparse code learns only from the rows that it wins, so one that wins none stays idle. Units therefore start
// as rows, and until late in the run those that are idle, or twins of others, start again as what some row still lacks.
const (
	lastRevival = 0.75     // as a share of the epochs
	idleShare   = 1.0 / 50 // of the median unit's squares
	twinCosine  = 0.95
)

func (d *optimizer[T]) layers() (encoder, thresholds, decoder kernel.Dense[T]) {
	w := d.weights.byName
	return w[flow.Encoder], w[flow.Bias(flow.Encoder)], w[flow.Decoder]
}

// normalizeParts gives the decoder's columns length one, so that the largest units are those that add most.
func (d *optimizer[T]) normalizeParts() {
	_, _, decoder := d.layers()
	decoder.NormalizeColumns()
}

// startAsRows leaves random the units for which there are not enough rows.
func (d *optimizer[T]) startAsRows() error {
	encoder, _, decoder := d.layers()
	encoder.Zero()
	sample, err := d.survey(0)
	if err != nil {
		return err
	}
	d.normalizeParts()
	gain := max(0.5, 1/float64(d.run.Plan.Form.Code.Active)) // several units that are alike add up
	kernel.AddScaled(encoder, T(gain), decoder, encoder)
	return d.restart(indices.Range(0, d.width), sample, 0, gain, 0)
}

// revive comes before that epoch.
func (d *optimizer[T]) revive(epoch int) error {
	if float64(epoch) >= lastRevival*float64(d.run.Plan.Epochs) {
		return nil
	}
	sample, err := d.survey(epoch)
	if err != nil {
		return err
	}
	encoder, thresholds, decoder := d.layers()
	order := indices.Ascending(sample.use)
	busy, lengths := order[d.width/2:], encoder.ColumnSquares()
	var gain, threshold float64
	for _, unit := range busy {
		gain += math.Sqrt(lengths[unit]) / float64(len(busy))
		threshold += float64(thresholds.Data[unit]) / float64(len(busy))
	}
	least, twin := idleShare*sample.use[busy[0]], twins(decoder, sample.use)
	idle := slices.DeleteFunc(order, func(unit int) bool { return sample.use[unit] > least && !twin[unit] })
	return d.restart(idle[:min(len(idle), (d.width+1)/2)], sample, 2, gain, threshold)
}

// twins marks the less used of any two units that point the same way. In a few columns all are close, and none is marked.
func twins[T kernel.Float](decoder kernel.Dense[T], use []float64) []bool {
	const leastColumns, blockRows = 16, 256
	twin := make([]bool, decoder.Cols)
	if decoder.Rows < leastColumns {
		return twin
	}
	parts, block := decoder.Transposed(), kernel.NewDense[T](blockRows, decoder.Cols)
	for first := 0; first < parts.Rows; first += blockRows {
		last := min(first+blockRows, parts.Rows)
		cosines := kernel.Shape(block.Data, last-first, last)
		kernel.Gemm(cosines, 1, parts.RowRange(first, last), parts.RowRange(0, last), kernel.TransposeB)
		hasTwin := make([]bool, last-first)
		cosines.EachRange(func(from, to int) {
			for i := from; i < to; i++ {
				hasTwin[i] = slices.ContainsFunc(cosines.Row(i)[:first+i], func(cosine T) bool { return cosine > twinCosine })
			}
		})
		for a := first; a < last; a++ {
			if !hasTwin[a-first] {
				continue
			}
			for b, cosine := range cosines.Row(a - first)[:a] {
				if cosine > twinCosine {
					twin[a], twin[b] = twin[a] || use[a] <= use[b], twin[b] || use[a] > use[b]
				}
			}
		}
	}
	return twin
}

// survey is how the network does on some batches.
type survey[T kernel.Float] struct {
	use     []float64 // each unit's squares, in all processes
	batches []int
	codes   []kernel.Picks[T] // of each of those
	rows    []surveyedRow
	parts   kernel.Dense[T] // the decoder, with a row for each unit
}

type surveyedRow struct {
	batch, row int // the first is a place in the survey
	error      float64
	wait       float64 // an exponential draw; over the row's weight, the least ones are a weighted sample
}

func (d *optimizer[T]) survey(round int) (s survey[T], err error) {
	const leastRows, winsForAUnit = 8192, 64
	active, rng := d.run.Plan.Form.Code.Active, d.run.OwnRandom(stage.RevivalStream+round)
	wanted := max(leastRows, d.width, winsForAUnit*d.width/active)
	s.use, s.batches = make([]float64, d.width), d.run.Random(stage.RevivalStream+round).Perm(d.set.Len())
	s.batches = s.batches[:min(len(s.batches), 1+wanted*d.set.Len()/d.run.Source.Rows)]
	encoder, thresholds, decoder := d.layers()
	s.parts = decoder.Transposed()
	room := kernel.NewDense[T](d.set.Size, d.width)
	for place, number := range s.batches {
		x, err := d.set.At(number)
		if err != nil {
			return s, err
		}
		codes, inputs := kernel.NewPicks[T](x.Rows, active), room.RowRange(0, x.Rows)
		s.codes = append(s.codes, codes)
		if x.Rows == 0 {
			continue
		}
		if round > 0 {
			x.Mul(inputs, encoder)
			codes.TakeLargest(inputs, thresholds.Data)
		}
		for p, unit := range codes.Units {
			value := float64(codes.Values.Data[p])
			s.use[unit] += value * value
		}
		residuals := d.residuals(x, codes, s.parts)
		for i := range x.Rows {
			s.rows = append(s.rows, surveyedRow{place, i, float64(kernel.Dot(residuals.Row(i), residuals.Row(i))), rng.ExpFloat64()})
		}
	}
	return s, processes.Sum(d.run.Source.Processes, s.use)
}

// residuals are the rows less their output.
func (d *optimizer[T]) residuals(x *batch.Batch[T], codes kernel.Picks[T], parts kernel.Dense[T]) kernel.Dense[T] {
	out, bias := kernel.NewDense[T](x.Rows, parts.Cols), d.weights.byName[flow.Bias(flow.Decoder)].Data
	kernel.SparseMul(out, codes.Sparse(), parts, false)
	out.EachRange(func(from, to int) {
		for i := from; i < to; i++ {
			row := out.Row(i)
			for j, v := range row {
				row[j] = -v - bias[j]
			}
			x.AddRow(row, 1, i)
		}
	})
	return out
}

// restart points the units along the residuals of rows, drawn by their errors to that power. The
// encoder's columns get the length gain.
func (d *optimizer[T]) restart(units []int, s survey[T], power, gain, threshold float64) error {
	directions, err := d.drawResiduals(len(units), s, power)
	if err != nil {
		return err
	}
	encoder, thresholds, decoder := d.layers()
	for slot, unit := range units[:directions.Rows] {
		for j, v := range directions.Row(slot) {
			decoder.Row(j)[unit], encoder.Row(j)[unit] = v, T(gain)*v
		}
		thresholds.Data[unit] = T(threshold)
	}
	return nil
}

// drawResiduals returns up to count of them, at length one, and the same in all processes.
func (d *optimizer[T]) drawResiduals(count int, s survey[T], power float64) (directions kernel.Dense[T], err error) {
	const negligible = 1e-12 // beside a typical row, whose length is one
	rows := slices.DeleteFunc(s.rows, func(r surveyedRow) bool { return !(r.error > negligible) })
	for i, r := range rows {
		rows[i].wait /= math.Pow(r.error, power)
	}
	slices.SortStableFunc(rows, func(a, b surveyedRow) int { return cmp.Compare(a.wait, b.wait) })
	keys := make([]float64, min(count, len(rows)))
	for i := range keys {
		keys[i] = rows[i].wait
	}
	t := d.run.Source.Processes
	byProcess, err := processes.Gather(t, keys)
	if err != nil {
		return directions, err
	}
	order, before := indices.Ascending(slices.Concat(byProcess...)), len(slices.Concat(byProcess[:t.Index()]...))
	directions = kernel.NewDense[T](min(count, len(order)), d.run.Source.Cols)
	slots := make([][]int, len(s.batches)) // of each batch
	for slot, drawn := range order[:directions.Rows] {
		if own := drawn - before; own >= 0 && own < len(keys) {
			slots[rows[own].batch] = append(slots[rows[own].batch], slot)
		}
	}
	for place, number := range s.batches {
		if slots[place] == nil {
			continue
		}
		x, err := d.set.At(number)
		if err != nil {
			return directions, err
		}
		residuals := d.residuals(x, s.codes[place], s.parts)
		for _, slot := range slots[place] {
			r := rows[order[slot]-before]
			direction := residuals.Row(r.row)
			if slot%2 == 0 {
				d.addBusiest(direction, s, r)
			}
			length := math.Sqrt(float64(kernel.Dot(direction, direction)))
			kernel.Axpy(directions.Row(slot), T(1/cmp.Or(length, 1)), direction, directions.Row(slot))
		}
	}
	return directions, batch.Sum(t, directions)
}

// addBusiest adds to a row's residual what the most used of its units gives it. A unit that stands for two parts is
// used twice as much, and a new one can win rows from it only as a whole part, and not as the difference of the two.
func (d *optimizer[T]) addBusiest(residual []T, s survey[T], r surveyedRow) {
	_, _, decoder := d.layers()
	units, values := s.codes[r.batch].Row(r.row)
	busiest := 0
	for k, unit := range units {
		if values[k] > 0 && s.use[unit] > s.use[units[busiest]] {
			busiest = k
		}
	}
	for j := range residual {
		residual[j] += values[busiest] * decoder.Row(j)[units[busiest]]
	}
}
