package model

import "github.com/lowrank-go/lowrank/data"

// Training records how a network was fitted: its recipe, with every default filled in, and how that went.
type Training struct {
	Recipe
	Outcome
	// Error is the sum of squared differences over all cells of the weighted, centred matrix, or NaN
	// where rounding hides it. SquaredNorm is the sum of their squares. Under the observed loss, both are over the known cells.
	Error       float64 `json:"error"`
	SquaredNorm float64 `json:"squared_norm"`

	// UnknownCells counts those that were filled for training. Error and SquaredNorm are of the filled matrix.
	UnknownCells int          `json:"unknown_cells,omitempty"`
	Reading      data.Reading `json:"reading,omitzero"`

	// A network that is made straight from text has the corpus.Options that new text has to share.

	Tokens     string   `json:"tokens,omitempty"`
	Document   string   `json:"document,omitempty"`
	StopWords  []string `json:"stop_words,omitempty"`
	Dictionary []string `json:"dictionary,omitempty"`
}

// Outcome is the course of a run.
type Outcome struct {
	// LinearStart marks a network with layers that started as the linear solution, and WarmStart one that started from another model.
	LinearStart bool `json:"linear_start,omitempty"`
	WarmStart   bool `json:"warm_start,omitempty"`
	// RankChoice is set if the rank was chosen from the data.
	RankChoice *RankChoice `json:"rank_choice,omitempty"`

	EpochsRun int `json:"epochs"`
	// Converged means that the estimated excess error is within the tolerance. Only the linear
	// network under the squared error has a known optimum, so no other ever is.
	Converged bool `json:"converged"`
	Stop      Stop `json:"stop,omitempty"`
	// History has the loss after each epoch.
	History []float64 `json:"history"`
	// Validated is set if there were validation rows.
	Validated Validated `json:"validation,omitzero"`
	// UnderDropout is the squared error with input cells hidden, at the start and at the end, if gradient descent hid them from
	// a network that fitted them already. That is what training lowers; the error with none hidden may rise meanwhile.
	UnderDropout []float64 `json:"under_dropout,omitempty"`

	// No file holds the rest, so that equal runs give equal files.

	Seconds        float64   `json:"seconds,omitempty"`
	HistorySeconds []float64 `json:"history_seconds,omitempty"`
	// Estimates are what History would be without ExactHistory. A file has them in its place, so that measuring changes no byte.
	Estimates []float64 `json:"-"`
	// ValueHistory has the singular values after each epoch, for a linear network under ExactHistory.
	ValueHistory [][]float64 `json:"-"`
	// Advice is a sentence on what would bring a linear network nearer to the SVD.
	Advice string `json:"advice,omitempty"`
}

// Stop says why training ended.
type Stop string

// The ends of training. Only the first says anything about the distance from the optimum.
const (
	Converged  Stop = "converged"         // the estimated excess error is within the tolerance
	Stalled    Stop = "stopped improving" // further epochs would gain little or nothing
	EpochLimit Stop = "epoch limit"
	ByMonitor  Stop = "stopped by the monitor"
	Diverged   Stop = "diverged"
)

// Validated tells of the validation rows. Its losses are means for a row.
type Validated struct {
	Rows    int       `json:"rows"`
	History []float64 `json:"history"` // after each epoch
	// Epoch is the one that was kept, or 0 for the linear start.
	Epoch int     `json:"kept_epoch"`
	Loss  float64 `json:"loss"`
}
