package recommend

import (
	"cmp"
	"context"
	"errors"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/holdout"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// Workflow is the whole job: it chooses the settings, scores them on entries that took no part in that, and trains on all.
type Workflow struct {
	Given   Settings
	Options *Options
	// At has the lengths of list to score; by default 20. The settings are chosen for the last.
	At []int
	// Test, or else the share Holdout of the entries, scores the lists. Without either, the validation part
	// does, if anything was chosen or At is given.
	Test    *data.Matrix
	Holdout float64
	// OnTrial, if not nil, is told of each trial of the network's settings, and then of the SVD's rank.
	OnTrial func(Settings, Score)
	// OnNetwork, if not nil, is given the network of all entries as soon as it is trained, before anything is scored.
	OnNetwork func(*model.Autoencoder) error
}

// Scores set a network's lists beside popularity and the plain SVD. That has the network's weighting, and the
// rank that was given or else one chosen in the same way. It is left out of scores that nothing asked for: no test, holdout or lengths.
type Scores struct {
	On string `json:"on"` // test, holdout or validation
	Standings
	SVDRank int `json:"svd_rank,omitzero"`
	// Known and New are set if the test has rows that the matrix lacks, which get the popular columns.
	// They score the two kinds apart.
	Known *Standings `json:"known_rows,omitempty"`
	New   *Standings `json:"new_rows,omitempty"`
	// Seen and Disliked count the test's entries that are left out, since their row has them already or they are negative.
	Seen     int `json:"seen_entries"`
	Disliked int `json:"negative_entries"`
}

// Standings are the three recommenders' scores on some rows.
type Standings struct {
	Rows        int     `json:"rows"`
	Autoencoder []Score `json:"autoencoder"`
	SVD         []Score `json:"svd,omitzero"`
	Popularity  []Score `json:"popularity"`
}

// Outcome is the result of a Workflow.
type Outcome struct {
	Network *model.Autoencoder // it has seen all entries
	Trials  int
	Scores  *Scores // nil if nothing was scored
}

func (w Workflow) lengths() []int {
	if len(w.At) == 0 {
		return []int{20}
	}
	return w.At
}

// setup says what settings are chosen on, and what they are scored on.
type setup struct {
	on       string
	chosenOn *data.Matrix
	exam     *exam // nil for a matrix too small to spare any entries
}

const onTest, onHoldout, onValidation = "test", "holdout", "validation"

func (w Workflow) setup(all Requests) (s setup, err error) {
	test, seed := w.Test, w.Given.Seed
	s.on = onTest
	switch {
	case w.Holdout > 0:
		s.on, all.Seen = onHoldout, nil
		if all.Matrix, test, err = holdout.Entries(all.Matrix, w.Holdout, seed); err != nil {
			return s, err
		}
	case test == nil:
		s.on, s.chosenOn = onValidation, all.Matrix
		s.exam, err = foldExam(all.Matrix, 0, seed)
		return s, err
	}
	s.chosenOn = all.Matrix
	if s.exam, err = newExam(all, test, cmp.Or(w.Options, &Options{}).KeepSeen); err != nil {
		return s, err
	}
	return s, s.exam.check()
}

// choose also returns the network for the exam, if the search has left it.
func (w Workflow) choose(ctx context.Context, s setup, given Settings) (Settings, *model.Autoencoder, error) {
	onEpoch := given.OnEpoch
	given.OnEpoch = nil
	choice, network, err := choose(ctx, s.chosenOn, given, w.lengths()[len(w.lengths())-1], w.OnTrial)
	choice.OnEpoch = onEpoch
	if s.on != onValidation {
		network = nil
	}
	return choice, network, err
}

// fit trains the network for the exam, unless there is one.
func (s setup) fit(ctx context.Context, settings Settings, left *model.Autoencoder) (*model.Autoencoder, error) {
	if left != nil {
		return left, nil
	}
	if s.on == onValidation {
		settings = settings.forTrial()
	}
	return settings.Fit(ctx, s.exam.rows.Matrix)
}

// Run does the job for those rows.
func (w Workflow) Run(ctx context.Context, all Requests) (o Outcome, err error) {
	s, err := w.setup(all)
	if err != nil {
		return o, err
	}
	counting := w
	counting.OnTrial = func(tried Settings, score Score) {
		o.Trials++
		if w.OnTrial != nil {
			w.OnTrial(tried, score)
		}
	}
	choice, network, err := counting.choose(ctx, s, w.Given)
	if err != nil {
		return o, err
	}
	scored, examined := s.exam != nil && (s.on != onValidation || o.Trials > 0 || w.At != nil), network
	if o.Network, err = choice.Fit(ctx, all.Matrix); err != nil {
		if o.Trials > 0 && ctx.Err() != nil {
			err = &Interrupted{choice, err}
		}
		return o, err
	}
	if w.OnNetwork != nil {
		err = w.OnNetwork(o.Network)
	}
	if err != nil || !scored {
		return o, err
	}
	if s.on == onTest {
		examined = o.Network
	}
	if examined, err = s.fit(ctx, choice, examined); err == nil {
		o.Scores, err = w.score(ctx, s, examined)
	}
	return o, err
}

// Score scores a network that is trained already on the Test.
func (w Workflow) Score(ctx context.Context, network *model.Autoencoder, rows Requests) (*Scores, error) {
	if w.Test == nil || w.Holdout > 0 {
		return nil, fault.Settingf("scoring a trained network needs a test, and takes no holdout")
	}
	s, err := w.setup(rows)
	if err != nil {
		return nil, err
	}
	return w.score(ctx, s, network)
}

func (w Workflow) score(ctx context.Context, s setup, network *model.Autoencoder) (*Scores, error) {
	e, weighting, parts := s.exam, network.Transform.Weighting, s.exam.parts()
	measure := func(r *Recommender, err error) ([][]Score, error) {
		scores := make([][]Score, len(parts))
		for k := 0; k < len(parts) && err == nil; k++ {
			scores[k], err = r.sit(ctx, e, parts[k], w.lengths())
		}
		return scores, err
	}
	learned, err := measure(New(network, w.Options))
	if err != nil {
		return nil, err
	}
	popular, err := measure(popularIn(e.rows.Matrix, w.Options))
	if err != nil {
		return nil, err
	}
	scores, plain := &Scores{On: s.on, Seen: e.seen, Disliked: e.disliked}, make([][]Score, len(parts))
	if s.on != onValidation || w.At != nil {
		svd, err := w.plainSVD(ctx, s, weighting)
		if err != nil {
			return nil, err
		}
		if plain, err = measure(New(svd, w.Options)); err != nil {
			return nil, err
		}
		scores.SVDRank = svd.Rank()
	}
	standings := func(k int) *Standings { return &Standings{len(parts[k]), learned[k], plain[k], popular[k]} }
	if len(parts) == 1 {
		scores.Standings = *standings(0)
		return scores, nil
	}
	scores.Known, scores.New = standings(0), standings(1)
	scores.Standings = scores.Known.pooled(scores.New)
	return scores, nil
}

// pooled returns the standings of both sets of rows together.
func (s *Standings) pooled(other *Standings) Standings {
	rows := s.Rows + other.Rows
	mean := func(a, b float64) float64 { return (float64(s.Rows)*a + float64(other.Rows)*b) / float64(rows) }
	pool := func(own, others []Score) (all []Score) {
		for k, score := range own {
			all = append(all, Score{score.At, mean(score.Recall, others[k].Recall), mean(score.NDCG, others[k].NDCG)})
		}
		return all
	}
	return Standings{rows, pool(s.Autoencoder, other.Autoencoder), pool(s.SVD, other.SVD), pool(s.Popularity, other.Popularity)}
}

func (w Workflow) plainSVD(ctx context.Context, s setup, weighting data.Weighting) (*model.Autoencoder, error) {
	rows, columns := s.chosenOn.Dims()
	choice, left, err := w.choose(ctx, s, Settings{
		Rank: min(w.Given.Rank, rows, columns), Zero: []string{"RowPower", "ColumnPower"},
		Settings: train.Settings{Method: train.SVD, Weighting: weighting, Seed: w.Given.Seed, Tolerance: 1e-4},
	})
	if interrupted, ok := errors.AsType[*Interrupted](err); ok { // whose settings are not the network's
		return nil, interrupted.Err
	} else if err != nil {
		return nil, err
	}
	return s.fit(ctx, choice, left)
}
