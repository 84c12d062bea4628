package train

import (
	"github.com/lowrank-go/lowrank/train/internal/descent"
	"github.com/lowrank-go/lowrank/train/internal/newton"
)

// unrecordedBatchSize is the batch size of a streamed run whose checkpoint does not record one.
// The releases that wrote those chose it by this formula, from the mean row.
func (r *run) unrecordedBatchSize() int {
	s, width := r.Source, r.Plan.Width()
	preferred, row := newton.BatchSize(s.Rows), 4*width
	if r.At.Stage == newton.Double {
		row = 8 * width
	}
	fixed, perRow := row*(s.Rows+2*s.Cols)+8*(3*s.Cols*width+12*width*width), 7*row
	if r.At.Stage == descent.Stage {
		if r.Plan.LinearStart {
			width = r.Plan.Rank
		}
		preferred, fixed, perRow = descent.BatchSize, 88*s.Cols*width, 32*width
		if !r.Plan.Network.FreeOutput() {
			perRow += 8 * s.Cols
		}
	}
	if r.settings.BatchSize > 0 && !r.WarmingUp() {
		preferred = r.settings.BatchSize
	}
	rowLabels, columnLabels := s.Matrix.Labels()
	fixed += 64<<20 + 32*(s.Rows+s.Cols) + 48*(len(rowLabels)+len(columnLabels))
	fit := (0.9*float64(s.Matrix.MemoryLimit()) - float64(fixed)) / (float64(perRow) + 64*float64(s.Matrix.NonZeros())/float64(s.Rows))
	return max(1, min(int(fit), preferred))
}
