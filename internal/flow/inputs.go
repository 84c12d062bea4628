package flow

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/onnx"
)

// phase is the part of a graph that is being built.
type phase int

const (
	scoring  phase = iota // the loss, which sees the batch itself
	encoding              // sees it as the Objective feeds it
	decoding              // may not see it, or no output could be had from codes alone
)

// batch returns where a run keeps the batch that this phase sees.
func (g *builder[T]) batch() **batch.Batch[T] {
	switch g.phase {
	case decoding:
		panic(errors.New("its decoder reads the batch, and may use only the codes"))
	case encoding:
		return &g.fed
	}
	return &g.x
}

// filledInput is an input that is written anew before each run, since stock ops may overwrite it.
type filledInput[T kernel.Float] struct {
	node Node
	fill func(out kernel.Dense[T])
}

func (g *builder[T]) fill(name string, rows, cols int, fill func(out kernel.Dense[T])) Node {
	n := g.input(fmt.Sprint(name, " ", len(g.filled)), rows, cols)
	g.filled = append(g.filled, filledInput[T]{n, fill})
	return n
}

// Batch is X, dense.
func (g *builder[T]) Batch() Node {
	x := g.batch()
	if g.dense[g.phase] == nil {
		g.dense[g.phase] = g.fill("batch", g.shape.Rows, g.shape.Columns, func(out kernel.Dense[T]) { (*x).Expand(out) })
	}
	return g.dense[g.phase]
}

// Fixed is a matrix that is not trained.
func (g *builder[T]) Fixed(m kernel.Dense[float64]) Node {
	n := g.fill("constant", m.Rows, m.Cols, func(out kernel.Dense[T]) { kernel.ConvertInto(out, m) })
	return g.exported(n, func(e *exporter, _ []onnx.Value) onnx.Value { return e.Matrix(m) })
}

// Noise is a matrix of draws, which are new for each seed.
func (g *builder[T]) Noise(rows, cols int, draw func(*rand.Rand) float64) Node {
	stream := 1 + len(g.filled)
	return g.fill("noise", rows, cols, func(out kernel.Dense[T]) {
		out.EachRange(func(from, to int) {
			for i := from; i < to; i++ {
				rng, row := rand.New(g.random(stream, i)), out.Row(i)
				for j := range row {
					row[j] = T(draw(rng))
				}
			}
		})
	})
}

// random gives each row of each stream its own numbers, so that threads change none.
func (p *Program[T]) random(stream, row int) *rand.PCG {
	return rand.NewPCG(p.seed, (uint64(stream)<<32+uint64(row))*0x9e3779b97f4a7c15)
}

// feed returns x as the encoder sees it.
func (p *Program[T]) feed(x *batch.Batch[T]) *batch.Batch[T] {
	if x == nil || p.transform == nil && p.dropout == 0 {
		return x
	}
	return p.editor.Edit(x, p.columns, func(i int, values []float64) {
		if p.transform != nil {
			p.transform(values)
		}
		if p.dropout > 0 {
			hide(values, p.dropout, p.random(0, i))
		}
	})
}

// hide sets that share of the values to zero, and scales the others up to keep the mean.
func hide(values []float64, share float64, source *rand.PCG) {
	const draws = 1 << 53 // as in Rand.Float64, whose calls would take most of the time
	rng, hidden := *source, uint64(math.Ceil(share*draws))
	for j, value := range values {
		if value == 0 || rng.Uint64()%draws < hidden {
			values[j] = 0
		} else {
			values[j] = value / (1 - share)
		}
	}
}
