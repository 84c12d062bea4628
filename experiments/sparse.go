package experiments

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/experiments/evaluate"
)

// mostEqualRank is how far the SVD is followed.
const mostEqualRank = 1024

// findEqualRank takes the SVD further, until it has no more error than a sparse code, on the held-out rows if there are any.
func (c *Comparison) findEqualRank(ctx context.Context, run *Run) error {
	own, _ := run.scores(true)
	largest := min(mostEqualRank, c.Matrix.Rows, c.Matrix.Columns)
	for {
		rank := slices.IndexFunc(c.svdErrors, func(e float64) bool { return e <= own+1e-12*c.svdErrors[0] })
		run.SVDErrors = c.svdErrors
		if rank >= 0 {
			run.EqualSVDRank, run.SVDErrors = &rank, c.svdErrors[:min(len(c.svdErrors), max(rank, run.SVDRank())+1)]
		}
		if rank >= 0 || len(c.svdErrors) > largest {
			return nil
		}
		further, err := evaluate.NewBaseline(ctx, c.Rows, c.Rows.Transform,
			min(largest, max(4*run.SVDRank(), 2*len(c.svdErrors))), "")
		if err != nil {
			return err
		}
		if c.svdErrors, err = further.ErrorsByRank(ctx, cmp.Or(c.HeldOut, c.Rows)); err != nil {
			return err
		}
	}
}

// sparseCaveat says what the two codes of equally many numbers do not have in common.
func (r *Run) sparseCaveat() string {
	catches := fmt.Sprintf("The SVD has not caught up by rank %d.", len(r.SVDErrors)-1)
	if r.EqualSVDRank != nil {
		catches = fmt.Sprintf("The SVD catches up at rank %d.", *r.EqualSVDRank)
	}
	return fmt.Sprintf(" %s Both have %d numbers a row, but the sparse code must also name its units, at %.0f bits each.",
		catches, r.SVDRank(), math.Ceil(math.Log2(float64(r.Rank))))
}
