package recommend_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/experiments/recommend"
)

// A service trains or loads a network once, and then answers each request from the user's items alone.
func ExampleRecommender_Top() {
	x, _, err := format.Read("../../docs/examples/ratings.csv", nil)
	if err != nil {
		log.Fatal(err)
	}
	network, err := recommend.Settings{Rank: 2}.Fit(context.Background(), x)
	if err != nil {
		log.Fatal(err)
	}
	r, err := recommend.New(network, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(r.Top([]string{"latte", "espresso", "something new"}, 1)[0].Label)
	// Output: mocha
}
