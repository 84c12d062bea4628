package data_test

import (
	"errors"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
)

func TestAPreparedMatrixIsWeightedOnce(t *testing.T) {
	tfidf := data.Preparation{Weighting: data.TFIDF, Center: true}
	p := Must(tfidf.Prepare(Counts(Seeded(1), 30, 20, 4)))
	if Must(tfidf.Prepare(p)).Weighted != p.Weighted || Must(p.Transform.Prepare(p, nil)).Weighted != p.Weighted {
		t.Error("the same preparation weighted the matrix again")
	}
	other := Must(data.Preparation{Weighting: data.Binary}.Prepare(p))
	Same(t, "another weighting", other.Weighted, Cells(30, 20, func(i, j int) float64 { return Indicator(p.At(i, j) != 0) }), 0)
	if _, err := p.Transform.Prepare(Vector(1, 2), nil); !errors.Is(err, data.ErrMismatch) {
		t.Errorf("a matrix of another width gave %v", err)
	}
}

// spoiled serves a matrix, and changes the blocks after the first few.
type spoiled struct {
	*data.Matrix
	calls  int
	change func(b *data.Block)
}

func (s *spoiled) Gather(rows []int) (data.Block, error) {
	b, err := Must(s.SelectRows(rows)).Gather(indices.Range(0, len(rows)))
	if s.calls++; s.calls > 5 {
		s.change(&b)
	}
	return b, err
}

func TestASourceGivesItsRowsAndIsNotTrusted(t *testing.T) {
	x := Counts(Seeded(1), 30, 20, 4)
	for _, limit := range []int64{0, 1 << 30} {
		for _, rows := range []*data.Matrix{x, Must(data.From(mat.DenseCopyOf(x)))} {
			m := Must(data.FromSource(rows, limit))
			Same(t, "rows", m, x, 0)
			Near(t, "entries", float64(m.NonZeros()), float64(x.NonZeros()), 0)
			m.Close()
		}
	}
	for name, change := range map[string]func(b *data.Block){
		"a column out of range": func(b *data.Block) { b.Index[0] = 20 },
		"a row too few":         func(b *data.Block) { b.Rows-- },
		"a changed row":         func(b *data.Block) { b.Values[0] = 0 },
	} {
		_, err := Must(data.FromSource(&spoiled{Matrix: x, change: change}, 1<<30)).Gather([]int{3, 1})
		if !errors.Is(err, data.ErrInvalid) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}
