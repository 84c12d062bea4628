// Package graph has the parts of a run. The built-in ones have these types, and so do a program's own, which are
// written in stock gorgonia ops, beside the methods of [Graph].
//
// A [Network] is an encoder and a decoder, a [Code] what stands between built-in layers, a [LossDefinition] what training
// minimises, and a [Rule] how it steps; train.Settings takes all four. [Graph.Weights] gives a matrix that is trained, and
// [Graph.Project] multiplies the batch by one while it
// stays sparse.
//
//	network := &graph.Network{
//		Encode: func(g *graph.Graph) *gorgonia.Node {
//			return g.Tanh(g.Project(g.Weights("encoder", g.Columns(), g.Rank())))
//		},
//		Decode: func(g *graph.Graph, codes *gorgonia.Node) *gorgonia.Node {
//			return g.MulTransposed(codes, g.Weights("decoder", g.Columns(), g.Rank()))
//		},
//	}
//
// A definition is called several times: for each height of batch, in float32 to train, and in
// float64 to encode and judge. It may panic, as gorgonia.Must does; that becomes an error.
package graph
