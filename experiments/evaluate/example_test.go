package evaluate_test

import (
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/experiments/evaluate"
)

func ExampleAngles() {
	radians, err := evaluate.Angles(mat.NewVecDense(2, []float64{1, 0}), mat.NewVecDense(2, []float64{1, 1e-9}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1e\n", radians)
	// Output: [1.0e-09]
}
