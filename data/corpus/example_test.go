package corpus_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data/corpus"
)

func ExampleCorpus_ByDocument() {
	ctx := context.Background()
	lines := strings.NewReader("Tea, tea and milk.\nMilk and honey.\n")
	text, err := corpus.Parse(ctx, lines, &corpus.Options{StopWords: []string{"and"}})
	if err != nil {
		log.Fatal(err)
	}
	counts, err := text.ByDocument(ctx)
	text.Close()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(text.Words)
	fmt.Println(mat.Formatted(counts))
	// Output:
	// [tea milk honey]
	// ⎡2  1  0⎤
	// ⎣0  1  1⎦
}
