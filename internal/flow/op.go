package flow

import (
	"errors"
	"hash"
	"hash/fnv"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// op is a custom gorgonia op made of two functions.
type op struct {
	name      string // unique in its graph: gorgonia merges ops whose hashes are equal
	types     []hm.Type
	shape     tensor.Shape
	constants int // how many first inputs take no gradient
	forward   func(inputs []gorgonia.Value) gorgonia.Value
	backward  func(gradient *gorgonia.Node) gorgonia.Nodes // nil if no gradient flows through
}

func (o *op) Arity() int            { return len(o.types) - 1 }
func (o *op) Type() hm.Type         { return hm.NewFnType(o.types...) }
func (o *op) ReturnsPtr() bool      { return false }
func (o *op) CallsExtern() bool     { return false }
func (o *op) OverwritesInput() int  { return -1 }
func (o *op) String() string        { return o.name }
func (o *op) WriteHash(h hash.Hash) { h.Write([]byte(o.name)) }

func (o *op) Hashcode() uint32 {
	h := fnv.New32a()
	o.WriteHash(h)
	return h.Sum32()
}

func (o *op) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) { return o.shape.Clone(), nil }

func (o *op) Do(inputs ...gorgonia.Value) (gorgonia.Value, error) { return o.forward(inputs), nil }

func (o *op) DiffWRT(inputs int) []bool {
	differentiable := make([]bool, inputs)
	for i := range differentiable {
		differentiable[i] = o.backward != nil && i >= o.constants
	}
	return differentiable
}

func (o *op) SymDiff(_ gorgonia.Nodes, _, gradient *gorgonia.Node) (gorgonia.Nodes, error) {
	if o.backward == nil {
		return nil, errors.New(o.name + " has no gradient")
	}
	return o.backward(gradient), nil
}
