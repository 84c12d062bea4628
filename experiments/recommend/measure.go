package recommend

import (
	"cmp"
	"context"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments/internal/ranking"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
)

// Score says how well lists of one length find a test's entries, as means over the test's rows that have any.
type Score struct {
	At int `json:"at"`
	// Recall is the hits over all of the row's test entries.
	Recall float64 `json:"recall"`
	// NDCG gives a hit in place p the worth 1/log2(p+1), over that of the best possible list.
	NDCG float64 `json:"ndcg"`
}

// exam is a test whose rows and columns are matched to the given ones by label, and those that share a label in their order.
// A row that is not among the given ones gets the popular columns, and an entry in an unknown column is never found. Entries
// that no list should hold are left out: those that are negative and, without Options.KeepSeen, those that the row has seen.
type exam struct {
	rows      Requests
	columns   []string // the test's
	questions []question
	// seen and disliked count the entries that were left out.
	seen, disliked int
	fold           int // of a validation
}

// question is a row of the test that wants something.
type question struct {
	label  string
	place  int     // among the given rows, or -1
	wanted []int32 // the test's columns
}

func newExam(rows Requests, test *data.Matrix, keepSeen bool) (*exam, error) {
	known := cmp.Or(rows.Seen, rows.Matrix)
	given, tested := label.Of(known), label.Of(test)
	rowPlaces, columnPlaces := indices.Match(given[0], tested[0]), indices.Match(given[1], tested[1])
	e := &exam{rows: rows, columns: tested[1]}
	var failed error
	err := test.EachRow(func(i int, columns []int32, values []float64) {
		q := question{label: tested[0][i], place: rowPlaces[i]}
		var seen []int32
		if q.place >= 0 && !keepSeen && failed == nil {
			seen, failed = seenIn(known, q.place)
		}
		for p, j := range columns {
			_, has := slices.BinarySearch(seen, int32(columnPlaces[j]))
			switch {
			case values[p] < 0:
				e.disliked++
			case values[p] > 0 && has:
				e.seen++
			case values[p] > 0:
				q.wanted = append(q.wanted, j)
			}
		}
		if q.wanted != nil {
			e.questions = append(e.questions, q)
		}
	})
	return e, cmp.Or(err, failed)
}

// check refuses an exam with no question.
func (e *exam) check() error {
	switch {
	case e.questions != nil:
		return nil
	case e.seen > 0:
		return fault.Errorf(data.ErrValues,
			"the rows have all of the test's entries already, so no list holds them; Options.KeepSeen scores them")
	}
	return fault.Errorf(data.ErrValues, "the test has no entries above zero")
}

// parts returns the questions of the given rows and those of new ones, or all as one part unless there are both.
func (e *exam) parts() [][]question {
	var known, unknown []question
	for _, q := range e.questions {
		if q.place < 0 {
			unknown = append(unknown, q)
		} else {
			known = append(known, q)
		}
	}
	if known == nil || unknown == nil {
		return [][]question{e.questions}
	}
	return [][]question{known, unknown}
}

// seenIn returns the columns in which a row has an entry, ascending.
func seenIn(x *data.Matrix, i int) (seen []int32, err error) {
	b, err := x.Gather([]int{i})
	if err != nil {
		return nil, err
	}
	columns, values := b.Row(0)
	for p, j := range columns {
		if values[p] != 0 || x.Partial() {
			seen = append(seen, j)
		}
	}
	return seen, nil
}

// sit scores the lists on some of an exam's questions.
func (r *Recommender) sit(ctx context.Context, e *exam, questions []question, at []int) (scores []Score, err error) {
	if len(at) == 0 || slices.Min(at) < 1 {
		return nil, fault.Settingf("lists must have a length of at least 1")
	}
	if err := e.check(); err != nil {
		return nil, err
	}
	columnPlaces := indices.Match(r.labels, e.columns)
	places, labels, wanted := make([]int, len(questions)), make([]string, len(questions)), make([][]int32, len(questions))
	for i, q := range questions {
		places[i], labels[i] = q.place, q.label
		for _, j := range q.wanted {
			wanted[i] = append(wanted[i], int32(columnPlaces[j]))
		}
		slices.Sort(wanted[i])
	}
	rows, err := e.rows.at(places, labels)
	if err != nil {
		return nil, err
	}
	err = r.aligned(rows, func(rows ranking.Rows) error {
		marks, err := r.ranker.Judge(ctx, rows, wanted, at)
		for k, mean := range marks {
			scores = append(scores, Score{at[k], mean.Recall, mean.NDCG})
		}
		return err
	})
	return scores, err
}
