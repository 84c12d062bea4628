package data_test

import (
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
)

// In a partial matrix a stored zero is known, and an absent cell is not.
func ExampleBuilder_partial() {
	b := data.NewBuilder(0)
	b.MakePartial()
	b.MergeBy(data.Mean)
	for _, rating := range []struct {
		user, item int
		stars      float64
	}{{0, 0, 4}, {0, 0, 5}, {1, 2, 0}} {
		b.Add(rating.user, rating.item, rating.stars)
		check(b.Err()) // Build would report it too, but only after all of a long input
	}
	x, err := b.Build(2, 3)
	check(err)
	fmt.Println(x.Partial(), x.NonZeros(), x.At(0, 0))
	// Output: true 2 4.5
}

func ExampleMatrix_Align() {
	x, err := data.From(mat.NewDense(1, 3, []float64{7, 1, 9}))
	check(err)
	x, err = x.WithLabels(nil, []string{"tea", "milk", "mate"})
	check(err)
	x, err = x.Filter(func(_, _ int, count float64) bool { return count > 1 })
	check(err)
	aligned, unknown, err := x.Align([]string{"coffee", "milk", "tea"})
	check(err)
	fmt.Println(mat.Row(nil, 0, aligned), unknown)
	// Output: [0 0 7] [mate]
}

// A prepared matrix stands in for the plain one in any call, and is weighted only once.
func ExamplePreparation_Prepare() {
	binary := data.Preparation{Weighting: data.Binary}
	x, err := binary.Prepare(mat.NewDense(2, 2, []float64{3, 0, 5, 8}))
	check(err)
	centered, err := x.Centered()
	check(err)
	fmt.Println(centered.Preparation.Describe(), centered.Transform.Mean)

	newRows, err := centered.Transform.Prepare(mat.NewDense(1, 2, []float64{0, 6}), nil)
	check(err)
	defer newRows.Close()
	fmt.Println(newRows.At(0, 1), newRows.Weighted.At(0, 1))
	// Output:
	// binary weighting, centred [1 0.5]
	// 6 1
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
