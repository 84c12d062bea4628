package experiments

import (
	"cmp"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/holdout"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/train"
)

// split returns the rows for training and validation, those that only judge, and the share of x that these are.
func (g *Grid) split(x *data.Matrix) (given, heldOut *data.Matrix, c classes, share float64, err error) {
	own, _ := x.Dims()
	if g.HeldOut != nil {
		if g.Classes != nil {
			c = classes{g.Classes[:own], g.Classes[own:]}
		}
		heldOut, err = alignedTo(x, g.HeldOut)
		return x, heldOut, c, 0, err
	}
	rows, _, _, err := processes.Shape(x)
	mayMemorise := slices.ContainsFunc(g.points([]int{0}), func(p point) bool { return len(p.settings.Layers) > 0 || p.settings.Active > 0 })
	if share = max(0, g.Holdout); g.Holdout == 0 && mayMemorise && rows >= holdout.LeastRows {
		share = 0.2
	}
	if share == 0 || err != nil {
		return x, nil, classes{trained: g.Classes}, 0, err
	}
	given, heldOut, places, err := holdout.Rows(x, share, g.Settings.SplitSeed)
	return given, heldOut, splitClasses(g.Classes, places), share, err
}

// alignedTo gives held-out rows the columns of x. A table must have them all.
func alignedTo(x, heldOut *data.Matrix) (*data.Matrix, error) {
	_, columns := x.Labels()
	rows, own := heldOut.Labels()
	if own != nil && columns != nil && !heldOut.Reading().Entries {
		own = label.Respell(own, columns)
		if lacking := indices.Lacking(own, columns); lacking != nil {
			return nil, fault.Errorf(data.ErrMismatch, "the held-out rows lack the column %q", lacking[0])
		}
	}
	aligned, err := heldOut.WithLabels(rows, own)
	if err == nil {
		aligned, _, err = aligned.Align(columns)
	}
	if err != nil {
		return nil, err
	}
	_, width := x.Dims()
	if _, other := aligned.Dims(); other != width {
		return nil, fault.Errorf(data.ErrMismatch, "the held-out rows have %d columns, and the others %d", other, width)
	}
	return aligned, nil
}

// level gives all points the same means where they were not asked to differ: the validation rows that any would have,
// and a random start if some layers can have no other.
func level(points []point, x *data.Matrix) {
	rows, _, _, _ := processes.Shape(x) // the SVD reports any error
	isDeep := func(p point) bool { return len(p.settings.Layers) > 0 }
	mayChoose := func(p point) bool { return isDeep(p) && p.settings.Start == "" && p.settings.Init == nil }
	startsAtRandom := func(p point) bool {
		p.settings.Start = "linear"
		return train.Validate(x, p.rank, &p.settings) != nil
	}
	open := slices.DeleteFunc(slices.Clone(points), func(p point) bool { return !mayChoose(p) })
	random := slices.ContainsFunc(open, startsAtRandom) && slices.ContainsFunc(open, func(p point) bool { return !startsAtRandom(p) })
	validated := slices.ContainsFunc(points, isDeep) && rows >= holdout.LeastRows
	for i, p := range points {
		if random && mayChoose(p) {
			points[i].settings.Start = "random"
		}
		if validated && !isDeep(p) && p.settings.Monitor == nil && p.settings.Method != train.SVD {
			points[i].settings.Validation = cmp.Or(p.settings.Validation, new(holdout.ValidationShare))
		}
	}
}

// withoutLoudRows spares the SVD too the rows that a sparse code would not train on.
func (g *Grid) withoutLoudRows(x *data.Matrix, classes []string, what string) (*data.Matrix, []string, error) {
	points := g.points([]int{0})
	if !slices.ContainsFunc(points, func(p point) bool { return p.settings.Active > 0 }) {
		return x, classes, nil
	}
	preparation := points[0].settings.Preparation()
	preparation.Center = preparation.Scale
	prepared, err := preparation.Prepare(x)
	if err != nil {
		return nil, nil, err
	}
	places, notice, err := holdout.Quiet(prepared.Weighted)
	if err != nil || notice == "" {
		return x, classes, err
	}
	if g.Settings.OnNotice != nil {
		g.Settings.OnNotice(notice + what)
	}
	if classes != nil {
		classes = indices.Pick(classes, places)
	}
	x, err = x.SelectRows(places)
	return x, classes, err
}
