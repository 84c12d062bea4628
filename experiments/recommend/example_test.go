package recommend_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/experiments/recommend"
	"github.com/lowrank-go/lowrank/train"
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

// Settings that are not given are chosen on a part of the matrix. The lists are then scored on other entries.
func ExampleWorkflow_holdout() {
	ctx := context.Background()
	tastes := mat.NewDense(200, 60, nil) // each user likes a third of the items
	tastes.Apply(func(user, item int, _ float64) float64 { return float64(max(0, 1-(user+item)%3)) }, tastes)
	x, err := data.From(tastes)
	check(err)
	job := recommend.Workflow{Given: recommend.Settings{Rank: 3}, Holdout: 0.2, At: []int{10}}
	outcome, err := job.Run(ctx, recommend.Requests{Matrix: x})
	check(err)
	for _, scores := range [][]recommend.Score{outcome.Scores.Autoencoder, outcome.Scores.Popularity} {
		fmt.Printf("recall@%d %.1f\n", scores[0].At, scores[0].Recall)
	}
	// Output:
	// recall@10 1.0
	// recall@10 0.2
}

func ExampleRecommender_Each() {
	ctx := context.Background()
	x, _, err := format.Read("../../docs/examples/ratings.csv", nil)
	check(err)
	network, err := recommend.Settings{Rank: 2, Settings: train.Settings{Weighting: data.Raw}}.Fit(ctx, x)
	check(err)
	r, err := recommend.New(network, &recommend.Options{Exclude: []string{"oolong"}})
	check(err)

	users := []string{"2", "5"}
	rows, _, err := recommend.Requests{Matrix: x}.Select(users)
	check(err)
	check(r.Each(ctx, rows, 1, func(i int, top []recommend.Item) error {
		_, err := fmt.Println(users[i], top[0].Label)
		return err
	}))
	fmt.Println("guest", r.TopOf(map[string]float64{"chai": 5, "latte": 1}, 1)[0].Label)
	// Output:
	// 2 mocha
	// 5 chai
	// guest sencha
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
