// Package reference lets the word trainers' tests write their losses as gorgonia graphs.
package reference

import (
	"fmt"

	_ "go4.org/unsafe/assume-no-moving-gc" // pins a version that does not panic on this Go
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/lowrank-go/lowrank/internal/testkit"
)

// Differentiate returns a loss of the given vectors, and its gradient by each.
func Differentiate(vectors [][]float32, loss func(vectors gorgonia.Nodes) *gorgonia.Node) (value float64, gradients [][]float64) {
	g := gorgonia.NewGraph()
	inputs := make(gorgonia.Nodes, len(vectors))
	for i, vector := range vectors {
		backing := make([]float64, len(vector))
		for j, v := range vector {
			backing[j] = float64(v)
		}
		inputs[i] = gorgonia.NewVector(g, tensor.Float64, gorgonia.WithName(fmt.Sprint("v", i)), gorgonia.WithShape(len(vector)),
			gorgonia.WithValue(tensor.New(tensor.WithBacking(backing))))
	}
	total, values := loss(inputs), make([]gorgonia.Value, len(inputs)+1)
	for i, n := range append(testkit.Must(gorgonia.Grad(total, inputs...)), total) {
		gorgonia.Read(n, &values[i])
	}
	testkit.Must(0, gorgonia.NewTapeMachine(g).RunAll())
	for _, gradient := range values[:len(inputs)] {
		gradients = append(gradients, gradient.Data().([]float64))
	}
	return values[len(inputs)].Data().(float64), gradients
}

// Dot is a'b.
func Dot(a, b *gorgonia.Node) *gorgonia.Node {
	return gorgonia.Must(gorgonia.Sum(gorgonia.Must(gorgonia.HadamardProd(a, b))))
}

// Times is the factor times n.
func Times(factor float64, n *gorgonia.Node) *gorgonia.Node {
	return gorgonia.Must(gorgonia.Mul(n, gorgonia.NewConstant(factor)))
}
