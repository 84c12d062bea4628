// Package data holds the matrices that lowrank trains on: sparse or dense, with or without labels, in memory or on disk.
//
// A [Matrix] has a sample in each row, and is a gonum mat.Matrix. [From] makes one of any gonum matrix, a [Builder]
// of single entries, and [New] of compressed rows. [FromSource] takes the rows from a program's own store, and
// package format reads files. In the result of [NewPartial], an absent cell is unknown and not zero.
//
// A [Preparation] says how to weight and centre a matrix. Fitting it gives a [Transform], which a model keeps
// so that it can treat new rows in the same way.
//
//	b := data.NewBuilder(0) // no memory limit
//	b.Add(0, 1, 3)          // row, column, value
//	b.Add(1, 0, 5)
//	counts, err := b.Build(2, 2)
//	...
//	transform, weighted, err := data.Preparation{Weighting: data.TFIDF}.Fit(counts)
package data
