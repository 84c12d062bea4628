// Package cocluster groups the rows and the columns of a matrix together, by its factors.
package cocluster

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments/internal/kmeans"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/kernel/linalg"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/train"
)

// Criterion says what makes two rows, or two columns, alike. The empty one chooses.
type Criterion string

// The criteria.
const (
	Level   Criterion = "level"
	Profile Criterion = "profile"
)

// Options has the fields of experiments.CoclusterOptions.
type Options struct {
	Criterion Criterion
	Rank      int
	Settings  train.Settings
}

// Fit starts from k-means on the factors, and refines the clusters by the criterion.
func Fit(ctx context.Context, x *data.Matrix, rowClusters, columnClusters int, o Options) (*Result, error) {
	if o.Settings.Preparation.Center || !slices.Contains([]Criterion{"", Level, Profile}, o.Criterion) {
		return nil, fault.Settingf("co-clustering takes the criterion level or profile, and no centring")
	}
	_, weighted, err := o.Settings.Preparation.Fit(x)
	if err != nil {
		return nil, err
	}
	b, err := newBlocks(weighted, rowClusters, columnClusters)
	if err != nil {
		return nil, err
	}
	if o.Criterion == Profile && b.negative {
		return nil, fault.Settingf("the profile criterion needs a matrix without negative entries")
	}
	o.Settings.Preparation = data.Preparation{}

	const checkerboard = 0.8 // of what the factors explain beyond the mean, the share that blocks explain
	criterion := cmp.Or(o.Criterion, Level)
	if err := b.cluster(ctx, criterion, o); err != nil {
		return nil, err
	}
	result := b.result(criterion)
	if spread := b.spread(); o.Criterion == "" && !b.negative && min(rowClusters, columnClusters) > 1 &&
		spread-result.Error < checkerboard*(spread-b.factorError()) {
		if err := b.cluster(ctx, Profile, o); err != nil {
			return nil, err
		}
		result = b.result(Profile)
	}
	return result, nil
}

// factorError is what the factors leave of the whole matrix, small pieces included.
func (b *blocks) factorError() float64 {
	return b.squaredNorm - b.training.SquaredNorm + max(0, b.training.Error)
}

// factorized is the matrix that the factors are taken of: without its small pieces and, for profiles,
// over the roots of its row and column sums. Those are raised by their means, or else a few light
// members with little in common with the rest would each have as large a singular value as a whole cluster.
func (b *blocks) factorized(criterion Criterion) (*data.Matrix, error) {
	rows, columns := &b.sides[0], &b.sides[1]
	rowMean, columnMean := rows.meanMass(), columns.meanMass()
	return b.x.Map(func(i int, index []int32, values []float64) {
		if rows.outlying[i] {
			clear(values)
		}
		for p, j := range index {
			if criterion == Profile {
				values[p] /= math.Sqrt(rows.mass[i]+rowMean) * math.Sqrt(columns.mass[j]+columnMean)
			}
		}
	})
}

// cluster fills both sides' clusters.
func (b *blocks) cluster(ctx context.Context, criterion Criterion, o Options) error {
	rows, columns := &b.sides[0], &b.sides[1]
	// A checkerboard has no more rank than this; profiles need a direction for each cluster.
	rank := min(rows.count, columns.count)
	if criterion == Profile {
		rank = min(max(rows.count, columns.count), len(rows.mass), len(columns.mass))
	}
	x, err := b.factorized(criterion)
	if err != nil {
		return err
	}
	network, err := train.Fit(ctx, x, cmp.Or(o.Rank, rank), &o.Settings)
	if err != nil {
		return err
	}
	b.training = network.Training
	codes, err := network.Encode(ctx, x)
	if err != nil {
		return err
	}
	loadings := kernel.FromGonum(network.Decoder).Transposed()
	loadings.ScaleColumns(network.SingularValues)

	rng := rand.New(rand.NewPCG(o.Settings.Seed, 0))
	for s, points := range []linalg.Matrix{kernel.FromGonum(codes), loadings} {
		if criterion == Profile {
			linalg.NormalizeRows(points)
		}
		b.sides[s].start(ctx, points, rng)
	}
	return b.refine(ctx, criterion)
}

// start clusters the points of the members that the factors saw. The others join the first cluster.
func (s *side) start(ctx context.Context, points linalg.Matrix, rng *rand.Rand) {
	for _, member := range s.members {
		s.clusters[member] = 0
	}
	seen := slices.DeleteFunc(slices.Clone(s.members), func(member int) bool { return s.outlying[member] })
	filled := kernel.NewDense[float64](len(seen), points.Cols)
	for i, member := range seen {
		copy(filled.Row(i), points.Row(member))
	}
	for i, c := range kmeans.Cluster(ctx, filled, s.count, rng) {
		s.clusters[seen[i]] = c
	}
}

// spread is the error of one block: the squared distance from the mean of the rows and columns in use.
func (b *blocks) spread() float64 {
	return b.squaredNorm - math.Pow(floats.Sum(b.sums.Data), 2)/float64(len(b.sides[0].members))/float64(len(b.sides[1].members))
}

func checkClusterCount(s *side, name string) error {
	if s.count < 1 || s.count > len(s.members) {
		return fault.Settingf("%d %s clusters are not possible: the matrix has %d %ss that are not all zeros",
			s.count, name, len(s.members), name)
	}
	return nil
}
