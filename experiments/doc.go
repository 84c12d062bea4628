// Package experiments asks questions of models: whether training reaches the SVD, which empty cells the factors
// fill, and how rows and columns cluster.
//
// A [Grid] trains every combination of some settings and judges each against one exact SVD, and [Grid.Judge] does that
// for a model that is trained already. Both give a [Comparison], which has a [Run] for each network and which
// package report draws. [Derive] lists the empty cells with the highest reconstruction, and [Cocluster] groups
// rows and columns together.
//
//	grid := experiments.Grid{Ranks: []int{8, 32}, Seeds: []uint64{1, 2, 3}}
//	comparison, err := grid.Run(ctx, x)
//	...
//	fmt.Println(comparison.Verdict())
package experiments
