// Package evaluate measures a network's error and subspace against the exact SVD, in float64.
//
// [Compare] takes the SVD and judges one network. A [Baseline] keeps the SVD, to judge many. The [Result] calls a
// linear network equivalent if its error is within [MaxExcess] of the SVD's, and its subspace within
// [MaxAngleDegrees]. [Angles] gives the principal angles between any two subspaces, and [NeighborAccuracy] says how
// well codes sort rows into known classes.
//
//	result, err := evaluate.Compare(ctx, x, network)
//	...
//	fmt.Println(result.Equivalent, result.AutoencoderError/result.SVDError, result.MaxAngleDegrees)
//
// An error is the sum of squared differences over all cells of the weighted, centred matrix.
// One that rounding hides is NaN.
package evaluate
