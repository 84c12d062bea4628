// Package jieba is the built-in data: the two-character words of the Jieba 0.42.1 dictionary, as a matrix of their
// frequencies with a row for each first character and a column for each second.
//
// [Read] returns it, from the frequency [Full] or [Small] on. The dictionary is by Sun Junyi, under the MIT licence
// in data/internal/lexicon.
//
//	m, _, err := jieba.Read(&format.Options{MinCount: jieba.Small})
package jieba
