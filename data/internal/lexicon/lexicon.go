// Package lexicon holds the Jieba 0.42.1 dictionary, by Sun Junyi, under the MIT licence in this folder,
// and segments Chinese by it.
package lexicon

import _ "embed"

// The source is in Debian's python3-jieba package.
//go:generate go run ./extract /usr/lib/python3/dist-packages/jieba/dict.txt words.txt.gz others.txt.gz

// Pairs has the words of two characters and their frequencies, one a line, in gzip.
//
//go:embed words.txt.gz
var Pairs []byte

//go:embed others.txt.gz
var others []byte
