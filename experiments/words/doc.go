// Package words finds neighbours among word representations, and scores them on test sets.
//
// A [Space] answers by cosine, whether it comes from dense vectors ([FromVectors]), unreduced counts ([FromMatrix]) or
// one-hot codes ([OneHot]). [Space.Nearest] lists neighbours and solves analogies. [Space.ScoreSimilarity] and
// [Space.ScoreAnalogies] take the sets that [ReadPairs] and [ReadAnalogies] read. [Search] finds the documents of an
// LSA model that are nearest to a query, and [AddDocuments] adds more.
//
//	vectors, err := model.LoadVectors("words.vec")
//	...
//	nearest, err := words.FromVectors(vectors).Nearest([]string{"king", "woman"}, []string{"man"}, 5)
package words
