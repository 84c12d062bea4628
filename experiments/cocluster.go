package experiments

import (
	"cmp"
	"context"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments/internal/cocluster"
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
	// Converged says whether the factors that the clusters started from did, and Training how they were fitted.
	Converged bool           `json:"converged"`
	Training  model.Training `json:"-"`
	// TopRows and TopColumns name each cluster's ten members with the largest sums of magnitudes.
	TopRows    [][]string `json:"top_rows"`
	TopColumns [][]string `json:"top_columns"`
	// Weighted is the matrix that was clustered.
	Weighted *data.Matrix `json:"-"`
}

// Cocluster groups the rows and the columns of x by k-means on its factors, then moves single
// rows and columns between clusters while that improves the criterion. Nil options mean the defaults.
func Cocluster(ctx context.Context, x *data.Matrix, rowClusters, columnClusters int, options *CoclusterOptions) (*Coclusters, error) {
	o := cmp.Or(options, &CoclusterOptions{})
	r, err := cocluster.Fit(ctx, x, rowClusters, columnClusters,
		cocluster.Options{Criterion: cocluster.Criterion(o.Criterion), Rank: o.Rank, Settings: o.Settings})
	if err != nil {
		return nil, err
	}
	return &Coclusters{
		RowClusters: r.RowClusters, ColumnClusters: r.ColumnClusters, Matching: r.Matching, Error: r.Error, SquaredNorm: r.SquaredNorm,
		Criterion: Criterion(r.Criterion), Converged: r.Training.Converged, Training: r.Training,
		TopRows: r.TopRows, TopColumns: r.TopColumns, Weighted: r.Weighted,
	}, nil
}
