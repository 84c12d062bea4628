// Package format reads and writes matrix files: Matrix Market, SciPy's .npz, NumPy's .npy, IDX, svmlight, tables and
// triplets as delimited text or Parquet, lists, folders of pictures, word vectors and word-frequency dictionaries.
//
// [Read] tells the format and the layout from the contents, and [Options] overrule it. The [Info] that it returns has
// a note for each guess, which a program should show to its user. [ReadShards] stacks the rows of several files or a
// folder, and [ReadEvents] also merges rows that share a label. [Write] chooses the format by the file's name.
// [Parse] and [Encode] do the same for streams.
//
//	m, info, err := format.Read("plays.csv", &format.Options{Columns: "user,song,plays"})
//	...
//	for _, note := range info.Notes {
//		log.Print(note)
//	}
//	err = format.Write("plays.npz", m)
package format
