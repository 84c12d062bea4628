// Package graph is where networks and losses are defined, as gorgonia graphs. The built-in ones are
// written with it, and so are a program's own: in stock gorgonia ops, beside the methods of [Graph].
//
// A [Network] is an encoder and a decoder, and a [LossDefinition] what training minimises; train.Settings takes
// both. [Graph.Weights] gives a matrix that is trained, and [Graph.Project] multiplies the batch by one while it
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
