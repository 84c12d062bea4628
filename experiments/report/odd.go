package report

import (
	"context"
	"fmt"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
)

// oddFigure draws some of the rows by their distance and their error.
func oddFigure(ctx context.Context, best closeUp) (figure, error) {
	const mostRows, mostCells = 2000, 1 << 25
	own, columns := best.rows.Dims()
	rows, err := best.rows.Select(indices.Spread(own, max(mostRows/10, min(mostRows, mostCells/columns))))
	if err != nil {
		return figure{}, err
	}
	network := *best.network
	if network.Spread == nil {
		if err := network.Calibrate(ctx, best.rows); err != nil {
			return figure{}, err
		}
	}
	misfits, err := network.Misfits(ctx, rows)
	points := map[bool]plotter.XYs{}
	for _, m := range misfits {
		if m.Score >= 0 { // and not NaN
			points[m.Odd] = append(points[m.Odd], plotter.XY{X: m.Distance, Y: m.Excess})
		}
	}
	c := chart{xName: "distance of the code (Hotelling's T²)", yName: "error", series: []series{
		{name: "ordinary", points: points[false], line: draw.LineStyle{Color: colors[0]}, marks: draw.CircleGlyph{}, larger: -1},
		{name: "odd", points: points[true], line: draw.LineStyle{Color: colors[1]}, marks: draw.CircleGlyph{}},
	}}
	caption := fmt.Sprintf("%d of these %d rows are odd by both together.", len(points[true]), len(misfits))
	return figure{"Distance and error", caption, c.alone()}, err
}
