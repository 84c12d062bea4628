package words

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/corpus"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
	"github.com/lowrank-go/lowrank/model"
)

var errNoIndex error = wording.Error("this needs a model of documents by words; train.Embed with LSA makes one, " +
	"and Autoencoder.Remember keeps the rows of any other")

func isIndex(network *model.Autoencoder) bool {
	return network != nil && network.Codes != nil && network.ColumnLabels != nil
}

// indexed labels the documents.
func indexed(network *model.Autoencoder) []string { return label.Of(network.Codes)[0] }

// Cutting returns the options with which a network's text was cut, for queries and further documents to share.
func Cutting(network *model.Autoencoder) corpus.Options {
	t := network.Training
	return corpus.Options{Tokens: corpus.Tokens(t.Tokens), Document: corpus.Unit(t.Document),
		StopWords: t.StopWords, Dictionary: t.Dictionary, KeepStarts: true}
}

// AddDocuments folds documents into a network whose columns are words, so that Search finds them. The factors stay
// as they are, and the words that they lack are returned. A document takes the place of one with the same id.
// If it has no id and its label is taken, a number is added to that, unless the two documents are the same.
func AddDocuments(ctx context.Context, network *model.Autoencoder, text *corpus.Corpus) (unknown []string, err error) {
	if !isIndex(network) || slices.Equal(indexed(network), network.ColumnLabels) {
		return nil, errNoIndex
	}
	counts, err := text.ByDocument(ctx)
	if err != nil {
		return nil, err
	}
	if counts, unknown, err = network.Align(counts); err != nil {
		return nil, err
	}
	if text.Options().IDColumn == "" {
		if counts, err = withFreeLabels(ctx, network, counts, text.Starts); err != nil {
			return nil, err
		}
	}
	if err := network.RememberMore(ctx, counts); err != nil || text.Starts == nil {
		return unknown, err
	}
	if network.RowTexts == nil {
		network.RowTexts = make([]string, len(indexed(network)))
	}
	labels, _ := counts.Labels()
	for i, place := range indices.Find(indexed(network), labels) {
		network.RowTexts[place] = text.Starts[i]
	}
	return unknown, nil
}

// withFreeLabels renames the documents whose labels, such as FILE:LINE, the network has for others. starts may be nil.
func withFreeLabels(ctx context.Context, network *model.Autoencoder, counts *data.Matrix, starts []string) (*data.Matrix, error) {
	codes, err := network.Encode(ctx, counts)
	if err != nil {
		return nil, err
	}
	places := make(map[string]int, len(indexed(network)))
	for place, label := range indexed(network) {
		places[label] = place
	}
	const added = -1 // the place of a label that this call has given out
	isFree := func(label string, i int) bool {
		place, taken := places[label]
		if !taken || place == added {
			return !taken
		}
		sameStart := starts == nil || network.RowTexts == nil || network.RowTexts[place] == starts[i]
		return sameStart && floats.EqualApprox(mat.Row(nil, place, network.Codes), codes.RawRowView(i), 1e-12)
	}
	given, words := counts.Labels()
	labels := slices.Clone(given)
	for i := range labels {
		for number := 2; !isFree(labels[i], i); number++ {
			labels[i] = fmt.Sprintf("%s (%d)", given[i], number)
		}
		places[labels[i]] = added
	}
	return counts.WithLabels(labels, words)
}

// Search folds a query into a network whose columns are words, and returns the top remembered rows
// nearest to it, with the tokens that the network does not know.
func Search(ctx context.Context, network *model.Autoencoder, tokens []string, top int) (documents []Neighbor, unknown []string, err error) {
	if !isIndex(network) {
		return nil, nil, errNoIndex
	}
	counts := make([]float64, len(network.ColumnLabels))
	for _, token := range tokens {
		if column := slices.Index(network.ColumnLabels, token); column >= 0 {
			counts[column]++
		} else {
			unknown = append(unknown, token)
		}
	}
	if len(unknown) == len(tokens) {
		return nil, unknown, errors.New("no word of the query is in the vocabulary")
	}
	query, err := data.New(data.Block{Rows: 1, Columns: len(counts), Values: counts})
	if err != nil {
		return nil, nil, err
	}
	code, err := network.Encode(ctx, query)
	if err != nil {
		return nil, nil, err
	}
	cosines, length := make([]float64, len(indexed(network))), floats.Norm(code.RawRowView(0), 2)
	err = network.Codes.EachRow(func(i int, units []int32, values []float64) {
		lengths := length * floats.Norm(values, 2)
		for p := 0; p < len(units) && lengths > 0; p++ {
			cosines[i] += values[p] * code.At(0, int(units[p])) / lengths
		}
	})
	return best(indexed(network), cosines, nil, top), unknown, err
}
