package recommend

import (
	"cmp"
	"context"
	"math"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/holdout"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// Choose completes the settings by the geometric mean of recall and NDCG at that length, on a hidden fifth of the entries of x
// and, if that is small, on further such splits. From middling settings in a cheap model it moves one at a time, for as long as
// that clearly gains, and then looks over the ranks. onTrial, if not nil, is told of each trial.
func Choose(ctx context.Context, x *data.Matrix, given Settings, at int, onTrial func(Settings, Score)) (Settings, error) {
	choice, _, err := choose(ctx, x, given, at, onTrial)
	return choice, err
}

// choose also returns the choice's network for the first split, if a trial has left it.
func choose(ctx context.Context, x *data.Matrix, given Settings, at int, onTrial func(Settings, Score)) (Settings, *model.Autoencoder, error) {
	given = given.completed()
	if err := train.Validate(nil, given.Rank, &given.Settings); err != nil {
		return Settings{}, nil, err
	}
	space, err := newSpace(x, given)
	if err != nil {
		return Settings{}, nil, err
	}
	v := &validation{at: at}
	if space.leavesChoice() {
		err = v.split(x, given.Seed)
	}
	if err != nil || v.exams == nil {
		return space.settings(space.start), nil, err
	}
	var kept trial // the one at the highest rank, which would take longest to repeat
	s := newSearch(space, func(p position) (Score, error) {
		settings := space.settings(p)
		score, network, err := v.measure(ctx, settings)
		if p[byRank] >= kept.position[byRank] {
			kept = trial{p, network}
		}
		if err == nil && onTrial != nil {
			onTrial(settings, score)
		}
		return score, err
	})
	chosen, err := s.run()
	if err != nil && s.tried != nil && ctx.Err() != nil {
		return Settings{}, nil, &Interrupted{space.settings(chosen), err}
	} else if err != nil {
		return Settings{}, nil, err
	}
	if chosen != kept.position {
		kept.network = nil
	}
	return space.settings(chosen), kept.network, nil
}

// Interrupted is the error of a search, or of the training after it, whose context ended.
type Interrupted struct {
	Best Settings // so far
	Err  error
}

func (e *Interrupted) Error() string { return e.Err.Error() }
func (e *Interrupted) Unwrap() error { return e.Err }

type trial struct {
	position position
	network  *model.Autoencoder
}

// merit weighs both measures, which together depend less on chance than either.
func (s Score) merit() float64 { return math.Sqrt(s.Recall * s.NDCG) }

// validation scores settings on entries that it hides from them.
type validation struct {
	at    int
	exams []*exam
}

// foldExam is nil for a fold that leaves nothing to train on, or hides nothing to find.
func foldExam(x *data.Matrix, fold int, seed uint64) (*exam, error) {
	visible, hidden, err := holdout.Fold(x, fold, seed)
	if err != nil {
		return nil, err
	}
	e, err := newExam(Requests{Matrix: visible}, hidden, false)
	if err != nil || e.questions == nil || visible.NonZeros() == 0 {
		return nil, err
	}
	e.fold = fold
	return e, nil
}

func (v *validation) split(x *data.Matrix, seed uint64) error {
	const enoughEntries = 25000 // hidden, for a score that tells near settings apart
	folds := min(holdout.Folds, 1+holdout.Folds*enoughEntries/(1+x.NonZeros()))
	for fold := range folds {
		e, err := foldExam(x, fold, seed)
		if err != nil {
			return err
		}
		if e != nil {
			v.exams = append(v.exams, e)
		}
	}
	return nil
}

// measure returns the mean score over the folds, and the network of the first.
func (v *validation) measure(ctx context.Context, settings Settings) (_ Score, first *model.Autoencoder, _ error) {
	mean, count := Score{At: v.at}, float64(len(v.exams))
	for _, e := range v.exams {
		network, err := settings.forTrial().Fit(ctx, e.rows.Matrix)
		if err != nil {
			return mean, nil, err
		}
		r, err := New(network, nil)
		if err != nil {
			return mean, nil, err
		}
		scores, err := r.sit(ctx, e, e.questions, []int{v.at})
		if err != nil {
			return mean, nil, err
		}
		mean.Recall += scores[0].Recall / count
		mean.NDCG += scores[0].NDCG / count
		if e.fold == 0 {
			first = network
		}
	}
	return mean, first, nil
}

// forTrial returns the settings of a fit that is only scored.
func (s Settings) forTrial() Settings {
	// A model to start from may have seen the hidden entries.
	s.Checkpoint, s.Monitor, s.Init = train.Checkpoint{}, nil, nil
	if s.denoises() {
		s.Tolerance = cmp.Or(s.Tolerance, roughTolerance)
	}
	return s
}
