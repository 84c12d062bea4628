package main

import (
	"context"
	"fmt"
	"strings"
	"unicode"

	"github.com/spf13/pflag"

	"github.com/lowrank-go/lowrank/data/corpus"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

const corpusHelp = `CORPUS is a text file, a folder of them, or - for standard input; files may be gzipped.
Each line is a document, unless --document or --text-column says otherwise.`

// textInput is the flags that say how text is read.
type textInput struct {
	corpus.Options
	stopWords, dictionary string
}

// corpusFacts describes the text that was read.
type corpusFacts struct {
	Documents  int   `json:"documents"`
	Tokens     int64 `json:"tokens"`
	Vocabulary int   `json:"vocabulary"`
}

func tokensFlag(flags *pflag.FlagSet, target *corpus.Tokens) {
	flags.Var(oneOf(target, corpus.Words, corpus.Whitespace, corpus.Chars, corpus.Jieba, corpus.JiebaKnown), "tokens",
		"words (lower case, no punctuation), whitespace (as written), chars, or for Chinese jieba, or jieba-known, which guesses no word (default words)")
}

func (o *textInput) register(flags *pflag.FlagSet) { textFlags.add(flags, o.addFlags) }

func (o *textInput) addFlags(flags *pflag.FlagSet) {
	flags.Var(oneOf(&o.Document, corpus.PerLine, corpus.PerParagraph, corpus.PerFile), "document",
		"what a document is: line, paragraph or file (default line)")
	flags.StringVar(&o.TextColumn, "text-column", "",
		"read CSV, TSV, JSON Lines or Parquet: the `columns` with the text, by name or by number from 1")
	flags.StringVar(&o.IDColumn, "id-column", "", "the `column` that labels each document")
	flags.Var(oneOf(&o.Header, format.Yes, format.No), "header",
		"whether the first line names the columns: yes or no (default yes if one is given by name)")
	flags.StringArrayVar(&o.Include, "include", nil, "read only the files of a folder that match this `glob`; may be repeated")
	flags.StringVar(&o.stopWords, "stop-words", "", "words to leave out: english, or a `file` with one a line")
	flags.StringVar(&o.dictionary, "dictionary", "",
		"a `file` of your own words for --tokens jieba: one a line, with a frequency if any")
	flags.Var(atLeast(1, &o.MinCount), "min-count", "drop words that occur less often")
	flags.Var(atLeast(1, &o.MaxVocabulary), "max-vocab", "keep only this many of the most frequent words")
	tokensFlag(flags, &o.Tokens)
	encodingFlag(flags, &o.Encoding)
}

// options reads the lists that the flags name.
func (o textInput) options() (_ corpus.Options, err error) {
	if strings.EqualFold(o.stopWords, "english") {
		o.StopWords = corpus.EnglishStopWords()
	} else if o.stopWords != "" {
		lines, err := textfile.ReadList(o.stopWords, o.Encoding)
		if err != nil {
			return o.Options, fmt.Errorf("%w; --stop-words takes english, or a file", err)
		}
		o.StopWords = strings.FieldsFunc(strings.Join(lines, " "),
			func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(`,;"`, c) })
	}
	if o.dictionary != "" {
		o.Dictionary, err = textfile.ReadList(o.dictionary, o.Encoding)
	}
	return o.Options, err
}

// readCorpus returns a corpus for the caller to close, and starts the facts to show.
func (a *app) readCorpus(ctx context.Context, paths []string, in textInput) (*corpus.Corpus, corpusFacts, facts, error) {
	o, err := in.options()
	if err != nil {
		return nil, corpusFacts{}, nil, err
	}
	o.OnRead = func(tokens int64) { a.progress(-1, "reading, "+grouped(int(tokens))+" tokens") }
	var text *corpus.Corpus
	err = parallel.Await(ctx, func() (err error) { // standard input may keep it waiting
		text, err = corpus.Read(ctx, paths, &o)
		return err
	})
	if err != nil {
		return nil, corpusFacts{}, nil, err
	}
	for _, note := range text.Notes {
		a.notice("%s", note)
	}
	var shown facts
	shown.add("text", "%s documents, %s tokens of %s words", grouped(text.Documents()),
		grouped(int(text.Tokens)), grouped(len(text.Words)))
	return text, corpusFacts{text.Documents(), text.Tokens, len(text.Words)}, shown, nil
}
