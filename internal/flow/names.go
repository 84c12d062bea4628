package flow

import "fmt"

// The names of the built-in networks' outer weights. Both have a row for each column: the decoder is held transposed.
const (
	Encoder = "encoder"
	Decoder = "decoder"
)

// Posterior names the layer that gives the logarithms of a variational code's deviations.
const Posterior = "posterior"

// Layer names the weights of one side at that depth, counted from the outside.
func Layer(side string, depth int) string {
	if depth == 0 {
		return side
	}
	return fmt.Sprint(side, ".", depth)
}

// Bias names the bias of the layer with those weights.
func Bias(layer string) string { return layer + ".bias" }
