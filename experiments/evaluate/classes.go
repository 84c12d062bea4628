package evaluate

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
)

// Classified is codes, with a class for each row. An empty class is unknown, and its row is left out.
type Classified struct {
	Codes   *mat.Dense
	Classes []string
}

// Metric is how the distance of two codes is measured.
type Metric string

// The metrics.
const (
	Euclidean Metric = "euclidean"
	Cosine    Metric = "cosine"
)

const neighbors, mostQueries = 10, 5000

// NeighborAccuracy is the share of the queries whose class is the commonest of their ten nearest known
// codes; the nearest breaks a tie. With nil queries, each known code is classified by the others. Of
// more than 5,000 queries, that many are used, evenly spread.
func NeighborAccuracy(ctx context.Context, known Classified, queries *Classified, metric Metric) (float64, error) {
	references, classes, err := known.points(metric, len(known.Classes))
	if err != nil {
		return 0, err
	}
	var asked kernel.Dense[float64]
	var truths []string
	selves := indices.Spread(references.Rows, mostQueries)
	if queries == nil {
		asked, truths = selectRows(references, selves), indices.Pick(classes, selves)
	} else if asked, truths, err = queries.points(metric, mostQueries); err != nil {
		return 0, err
	}
	if asked.Cols != references.Cols || references.Rows < 2 {
		return 0, fault.Errorf(data.ErrMismatch, "classifying needs codes of one width, and at least two with a known class")
	}
	// Less the query's own squared length, which changes no order, a squared distance is |r|² - 2 q·r.
	lengths := make([]float64, references.Rows)
	for j := range lengths {
		lengths[j] = kernel.Dot(references.Row(j), references.Row(j))
		if metric == Cosine { // a code of zeros is then at a right angle to all
			lengths[j] = 1
		}
	}
	hits := make([]float64, asked.Rows)
	block := kernel.NewDense[float64](min(asked.Rows, 8+(1<<20)/references.Rows), references.Rows)
	for first := 0; first < asked.Rows && ctx.Err() == nil; first += block.Rows {
		distances := block.RowRange(0, min(block.Rows, asked.Rows-first))
		kernel.Gemm(distances, -2, asked.RowRange(first, first+distances.Rows), references, kernel.TransposeB)
		distances.EachRange(func(from, to int) {
			for i := from; i < to; i++ {
				self := -1
				if queries == nil {
					self = selves[first+i]
				}
				floats.Add(distances.Row(i), lengths)
				if commonest(indices.Pick(classes, nearest(distances.Row(i), self))) == truths[first+i] {
					hits[first+i] = 1
				}
			}
		})
	}
	return floats.Sum(hits) / float64(len(hits)), ctx.Err()
}

// points returns up to that many of the codes that have a class, at unit length for the cosine.
func (c Classified) points(metric Metric, most int) (points kernel.Dense[float64], classes []string, err error) {
	if rows, _ := c.Codes.Dims(); rows != len(c.Classes) {
		return points, nil, fault.Errorf(data.ErrMismatch, "there are %d classes for %d rows", len(c.Classes), rows)
	}
	places := slices.DeleteFunc(indices.Range(0, len(c.Classes)), func(i int) bool { return c.Classes[i] == "" })
	if len(places) == 0 {
		return points, nil, fault.Errorf(data.ErrValues, "none of the %d rows has a class", len(c.Classes))
	}
	places = indices.Pick(places, indices.Spread(len(places), most))
	points = selectRows(kernel.FromGonum(c.Codes), places)
	for i := 0; metric == Cosine && i < points.Rows; i++ {
		if length := floats.Norm(points.Row(i), 2); length > 0 {
			floats.Scale(1/length, points.Row(i))
		}
	}
	return points, indices.Pick(c.Classes, places), nil
}

func selectRows(m kernel.Dense[float64], places []int) kernel.Dense[float64] {
	out := kernel.NewDense[float64](len(places), m.Cols)
	for i, place := range places {
		copy(out.Row(i), m.Row(place))
	}
	return out
}

// nearest returns the places of the least distances but that at self, the least first.
func nearest(distances []float64, self int) (places []int) {
	for j, distance := range distances {
		if j == self || len(places) == neighbors && distance >= distances[places[neighbors-1]] {
			continue
		}
		at := len(places)
		for at > 0 && distance < distances[places[at-1]] {
			at--
		}
		places = slices.Insert(places, at, j)
		places = places[:min(neighbors, len(places))]
	}
	return places
}

// commonest prefers the first of equally common classes.
func commonest(classes []string) (best string) {
	votes := map[string]int{}
	for _, class := range classes {
		votes[class]++
	}
	for _, class := range classes {
		if votes[class] > votes[best] {
			best = class
		}
	}
	return best
}
