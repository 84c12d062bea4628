package report

import (
	"encoding/csv"
	"io"
	"strings"

	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/nanjson"
)

// csvColumns are JSON keys of a Run; a dot reaches into an object.
var csvColumns = strings.Fields(`rank batch_size optimizer activation learning_rate extra_units epochs converged seconds
	autoencoder_error svd_error excess_error clipped_svd_error squared_norm max_angle_degrees subspace_distance axis_distance
	subspace_unique svd_solver svd_seconds svd_residual equivalent fastest
	holdout.autoencoder_error holdout.svd_error holdout.squared_norm penalized.objective penalized.optimal_objective penalized.excess failure
	stop undecided svd_own_residual seed group l2 init_scale momentum layers bias tied
	schedule variance_reduction linear_start loss training_loss.autoencoder training_loss.svd holdout.loss.autoencoder holdout.loss.svd
	holdout.loss.means dropout classes.autoencoder classes.svd active dead_units equal_svd_rank
	start max_epochs validation.kept_epoch validation.loss standing.best standing.behind standing.margin standing.tied classes.svd_weighting
	variational beta noise ordered nonnegative closed_form.objective closed_form.optimal_objective closed_form.excess collapsed_units`)

// WriteCSV writes a row for each run, in full precision, with the JSON keys as column names.
// A value that a run lacks is an empty cell.
func WriteCSV(w io.Writer, c *experiments.Comparison) error {
	rows := make([][]string, 1+len(c.Runs))
	for _, path := range csvColumns {
		rows[0] = append(rows[0], strings.ReplaceAll(path, ".", "_"))
	}
	for i, run := range c.Runs {
		if run.Diverged() {
			run.Result, run.HeldOut = nil, experiments.HeldOut{}
		}
		object, err := nanjson.Marshal(run)
		if err != nil {
			return err
		}
		for _, path := range csvColumns {
			rows[1+i] = append(rows[1+i], csvCell(object, path))
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func csvCell(object []byte, path string) string {
	text, isString := nanjson.Field(object, path)
	if isString {
		return label.Protect(text)
	}
	return text
}
