// Package train fits autoencoders to matrices in mini-batches, and word vectors to text.
//
// [Fit] trains a network with a given number of hidden units, its rank. With nil [Settings] that is the linear
// network under the squared error, whose optimum is the truncated SVD. The settings choose a weighting, another
// network, loss or optimiser, a [Checkpoint] to resume from, and a monitor that may stop the run. They also
// take a program's own parts, as package graph defines them, or a gorgonia.Solver.
//
// [AutoRank] in place of a rank, or [ChooseRank], finds the rank by cross-validation, and [FitEnergy] takes the
// least that keeps a share of the variance. [Embed] makes word vectors.
//
//	pca, err := train.Fit(ctx, x, train.AutoRank, &train.Settings{Center: true, Scale: true})
//	...
//	deep, err := train.Fit(ctx, x, 2, &train.Settings{Bias: true, Layers: []int{64}})
//
// Work runs on GOMAXPROCS threads. For Fit, one seed gives the same bytes at any thread count.
package train
