package batch

import (
	"cmp"
	"fmt"
	"math"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
	"github.com/lowrank-go/lowrank/internal/processes"
)

// Unmeasured serves the rows of a prepared matrix without its norms, which codes do not need.
func Unmeasured(p *data.Prepared) (s *Source, err error) {
	s = &Source{Matrix: p.Weighted, Processes: processes.Of(p.Weighted), Mean: p.Transform.Mean}
	s.Own, s.Cols = p.Weighted.Dims()
	s.Budget = s.budget()
	if p.Unknown() > 0 {
		s.Given = p.Matrix
	}
	s.Rows, _, s.Entries, err = processes.Shape(p.Weighted)
	return s, err
}

// NewSource measures a prepared matrix.
func NewSource(p *data.Prepared) (*Source, error) {
	weighted, mean := p.Weighted, p.Transform.Mean
	s := &Source{Matrix: weighted, Processes: processes.Of(weighted), Mean: mean, lightest: math.Inf(1)}
	s.Own, s.Cols = weighted.Dims()
	s.Budget, s.RawColumnNorms = s.budget(), memory.Make[float64](s.Cols)
	s.ColumnNorms = s.RawColumnNorms
	if mean != nil {
		s.ColumnNorms = memory.Make[float64](s.Cols)
	}
	var norms [2]sum // raw and centred
	stored := make([]int, len(mean))
	err := weighted.EachBlock(func(_ int, b data.Block) error {
		parallel.For(1+min(1, len(mean)), func(task int) {
			total := norms[task] // a copy keeps the two tasks off one cache line
			for i := range b.Rows {
				if columns, values := b.Row(i); task == 0 {
					total.add(s.addRow(columns, values))
				} else {
					total.add(addCentered(s.ColumnNorms, stored, mean, columns, values))
				}
			}
			norms[task] = total
		})
		return nil
	})
	if err != nil {
		return s, err
	}
	for j, mu := range mean {
		absent := float64(s.Own-stored[j]) * mu * mu
		norms[1].add(absent)
		s.ColumnNorms[j] += absent
	}
	if mean == nil {
		norms[1] = norms[0]
	}
	if err := s.total(part{s.Own, weighted.NonZeros(), s.longestRow, norms[0].value(),
		norms[1].value(), s.lightest, kernel.Instructions()}); err != nil {
		return s, err
	}
	for _, squares := range s.RawColumnNorms {
		s.weigh(squares)
	}
	if !(s.RawNorm < 1e300) {
		return s, fault.Errorf(data.ErrValues, "the entries are too large to square in float64; scale the matrix down")
	}
	return s, nil
}

// part is what one process has found in its rows.
type part struct {
	Rows, Entries, LongestRow int
	RawNorm, Norm, Lightest   float64
	Instructions              string
}

// total turns the measures of this process's rows into those of all.
func (s *Source) total(own part) error {
	parts, err := processes.Gather(s.Processes, own)
	var rawNorm, norm sum
	for i, p := range parts {
		// Each process repeats the work on the weights, and they must all get the same bits.
		if p.Instructions != parts[0].Instructions {
			return fmt.Errorf("process 1 computes with %s and process %d with %s; all need one kind of CPU",
				parts[0].Instructions, i+1, p.Instructions)
		}
		if i == s.Processes.Index() {
			s.Before = s.Rows
		}
		s.Rows, s.Entries, s.longestRow = s.Rows+p.Rows, s.Entries+p.Entries, max(s.longestRow, p.LongestRow)
		s.weigh(p.Lightest)
		rawNorm.add(p.RawNorm)
		norm.add(p.Norm)
	}
	s.RawNorm, s.Norm = rawNorm.value(), norm.value()
	if s.Mean != nil {
		err = cmp.Or(err, processes.Sum(s.Processes, s.ColumnNorms))
	}
	return cmp.Or(err, processes.Sum(s.Processes, s.RawColumnNorms))
}

// addRow takes a row into the statistics, and returns its sum of squares.
func (s *Source) addRow(columns []int32, values []float64) float64 {
	norms := s.RawColumnNorms
	for p, j := range columns[:len(values)] {
		norms[j] += values[p] * values[p]
	}
	s.longestRow = max(s.longestRow, len(values))
	if s.Budget.Limit > 0 {
		s.rowEntries = append(s.rowEntries, int32(len(values)))
	}
	squares := kernel.Dot(values, values)
	s.weigh(squares)
	return squares
}

// addCentered takes a row's stored cells, less their means, into the columns' norms and counts, and returns their sum of squares.
func addCentered(norms []float64, counts []int, mean []float64, columns []int32, values []float64) (squares float64) {
	norms, counts = norms[:len(mean)], counts[:len(mean)]
	for p, j := range columns[:len(values)] {
		gap := values[p] - mean[j]
		squares += gap * gap
		norms[j] += gap * gap
		counts[j]++
	}
	return squares
}

func (s *Source) weigh(squares float64) {
	if squares > 0 && squares < s.lightest {
		s.lightest = squares
	}
}

// sum is compensated, because errors are differences from these norms.
type sum struct{ total, lost float64 }

func (s *sum) add(x float64) {
	next := s.total + x
	s.lost += min(s.total, x) - (next - max(s.total, x))
	s.total = next
}

func (s *sum) value() float64 { return s.total + s.lost }
