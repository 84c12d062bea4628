package team

import "context"

// Holder is embedded in a value whose rows are one process's part of a team's. It adds no exported name to that type.
type Holder struct{ team *Team }

func (h *Holder) holder() *Holder { return h }

type holding interface{ holder() *Holder }

// Of returns the team that shares v.
func Of(v holding) *Team { return v.holder().team }

// Give makes v a part of the team's, or with nil a whole of its own.
func Give(v holding, t *Team) { v.holder().team = t }

// Matrix is a *data.Matrix.
type Matrix interface {
	holding
	Dims() (rows, columns int)
	NonZeros() int
}

// Shape returns the size of the whole of which m is a part.
func Shape(m Matrix) (rows, columns, entries int, err error) {
	rows, columns = m.Dims()
	counts := []float64{float64(rows), float64(m.NonZeros())}
	err = Sum(Of(m), counts)
	return int(counts[0]), columns, int(counts[1]), err
}

type contextKey struct{}

// With returns a context under which shards are dealt out to the team.
func With(ctx context.Context, t *Team) context.Context {
	return context.WithValue(ctx, contextKey{}, t)
}

// In returns the team that With gave.
func In(ctx context.Context) *Team {
	t, _ := ctx.Value(contextKey{}).(*Team)
	return t
}
