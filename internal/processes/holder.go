package processes

import "context"

// Holder is embedded in a value whose rows are one process's part of a whole. It adds no exported name to that type.
type Holder struct{ processes *Communicator }

func (h *Holder) holder() *Holder { return h }

type holding interface{ holder() *Holder }

// Of returns the processes that share v.
func Of(v holding) *Communicator { return v.holder().processes }

// Give makes v a part of what t shares, or with nil a whole of its own.
func Give(v holding, t *Communicator) { v.holder().processes = t }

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

// With returns a context under which shards are dealt out to the processes.
func With(ctx context.Context, t *Communicator) context.Context {
	return context.WithValue(ctx, contextKey{}, t)
}

// In returns the communicator that With gave.
func In(ctx context.Context) *Communicator {
	t, _ := ctx.Value(contextKey{}).(*Communicator)
	return t
}
