package experiments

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
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/seeds"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// Criterion says what makes two rows, or two columns, alike.
type Criterion string

// The criteria. The empty one takes Level where the matrix is close to a checkerboard or has
// negative entries, and Profile otherwise.
const (
	Level   Criterion = "level"   // like values: the least squared error of A P Q
	Profile Criterion = "profile" // like proportions, whatever the totals: the most mutual information
)

// CoclusterOptions tune Cocluster. A zero field means its default.
type CoclusterOptions struct {
	Criterion Criterion
	// Rank is that of the factors; by default it follows the numbers of clusters.
	Rank int
	// Settings are those of the factorisation. They cannot centre, or have a ReLU.
	Settings train.Settings
}

// Coclusters approximate a weighted matrix as A P Q, where A puts each row in a cluster, Q each
// column, and P is Matching. Clusters are numbered from 0 in the order of their first members.
type Coclusters struct {
	// RowClusters and ColumnClusters are in input order, with -1 for an empty row or column.
	RowClusters    []int `json:"row_clusters"`
	ColumnClusters []int `json:"column_clusters"`
	// Matching is the mean cell of each block: row clusters x column clusters.
	Matching [][]float64 `json:"matching"`
	// Error is the sum of squared differences from A P Q, and SquaredNorm that from zero.
	Error       float64   `json:"error"`
	SquaredNorm float64   `json:"squared_norm"`
	Criterion   Criterion `json:"criterion"`
	// Training says how the factors that the clusters started from were fitted.
	Training model.Training `json:"-"`
	// TopRows and TopColumns name each cluster's ten members with the largest sums of magnitudes.
	TopRows    [][]string `json:"top_rows"`
	TopColumns [][]string `json:"top_columns"`
	// Weighted is the matrix that was clustered.
	Weighted *data.Matrix `json:"-"`
}

// Cocluster groups the rows and the columns of x by k-means on its factors, then moves single
// rows and columns between clusters while that improves the criterion. Nil options mean the defaults.
func Cocluster(ctx context.Context, x *data.Matrix, rowClusters, columnClusters int, options *CoclusterOptions) (*Coclusters, error) {
	o := *cmp.Or(options, &CoclusterOptions{})
	if o.Settings.Center || !slices.Contains([]Criterion{"", Level, Profile}, o.Criterion) {
		return nil, fault.Settingf("co-clustering takes the criterion level or profile, and no centring")
	}
	prepared, err := o.Settings.Preparation().Prepare(x)
	if err != nil {
		return nil, err
	}
	b, err := newBlocks(prepared.Weighted, rowClusters, columnClusters)
	if err != nil {
		return nil, err
	}
	if o.Criterion == Profile && b.negative {
		return nil, fault.Settingf("the profile criterion needs a matrix without negative entries")
	}
	o.Settings.Weighting, o.Settings.Smoothing, o.Settings.RowPower, o.Settings.ColumnPower = data.Raw, 0, 0, 0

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
func (b *blocks) cluster(ctx context.Context, criterion Criterion, o CoclusterOptions) error {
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

	rng := rand.New(rand.NewPCG(seeds.Of(o.Settings.Seed), 0))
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
