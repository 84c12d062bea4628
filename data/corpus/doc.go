// Package corpus turns text into numbered words and count matrices.
//
// [Read] takes files and folders, and [Parse] a stream. [Options] say what a document and a token are. The [Corpus]
// keeps the text in a temporary file until it is closed. [Corpus.ByDocument] counts documents by words, and
// [Corpus.ByWindow] words by the words near them; train.Embed takes the corpus itself.
//
//	text, err := corpus.Read(ctx, []string{"texts/"}, &corpus.Options{MinCount: 5})
//	...
//	defer text.Close()
//	counts, err := text.ByWindow(ctx, 2)
package corpus
