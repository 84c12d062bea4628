package words_test

import (
	"context"
	"fmt"
	"log"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/data/corpus"
	"github.com/lowrank-go/lowrank/experiments/words"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// An LSA model takes further documents without training, and cuts them and its queries as it did the first.
func ExampleAddDocuments() {
	ctx := context.Background()
	text, err := corpus.Read(ctx, []string{"../../docs/examples/news.csv"},
		&corpus.Options{TextColumn: "title,body", IDColumn: "id", StopWords: corpus.EnglishStopWords(), KeepStarts: true})
	check(err)
	defer text.Close()
	lsa, err := train.Embed(ctx, text, &train.EmbedSettings{Method: train.LSA, Dimensions: 2})
	check(err)

	cutting := words.Cutting(lsa.Network)
	cutting.TextColumn, cutting.IDColumn = "body", text.Options().IDColumn
	more, err := corpus.Parse(ctx, strings.NewReader("id,body\nn5,The crew lost a spanner\n"), &cutting)
	check(err)
	defer more.Close()
	unknown, err := words.AddDocuments(ctx, lsa.Network, more)
	check(err)

	query, err := cutting.Split("The crew that was lost")
	check(err)
	found, _, err := words.Search(ctx, lsa.Network, query, 3)
	check(err)
	fmt.Println(unknown, query, slices.ContainsFunc(found, func(n words.Neighbor) bool { return n.Label == "n5" }))
	// Output: [spanner] [crew lost] true
}

func ExampleSpace_ScoreAnalogies() {
	vectors, err := model.ReadVectors(strings.NewReader("man 1 0 0\nwoman 1 1 0\nking 1 0 2\nqueen 1 1 2\napple -1 0 0\n"))
	check(err)
	analogies := []words.Analogy{{"man", "woman", "king", "queen"}}
	pairs := []words.Pair{{"king", "queen", 9}, {"man", "king", 5}, {"man", "apple", 1}}
	space := words.FromVectors(vectors)
	fmt.Printf("%.2f %.2f\n", *space.ScoreAnalogies(analogies, 0).Value, *space.ScoreSimilarity(pairs).Value)
	// Output: 1.00 1.00
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
