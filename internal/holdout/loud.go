package holdout

import (
	"fmt"
	"math"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/processes"
)

// loudness is how many times the typical length a loud row has. Where a few such rows hold most of the squared norm,
// as the first tokens of a language model do, a sparse code would spend all its steps on them.
const loudness = 10

// Quiet returns the places of this process's rows that are not loud. The notice ends in "left out of ", and is empty if none need be.
func Quiet(weighted *data.Matrix) (places []int, notice string, err error) {
	own, _ := weighted.Dims()
	lengths, t := make([]float64, own), processes.Of(weighted)
	var logSum, filled, norm, loudRows, loudNorm float64
	err = weighted.EachRow(func(i int, _ []int32, values []float64) {
		if squares := kernel.Dot(values, values); squares > 0 {
			lengths[i] = math.Sqrt(squares)
			logSum, filled, norm = logSum+math.Log(lengths[i]), filled+1, norm+squares
		}
	})
	if err = t.Agree(err); err == nil {
		err = t.Add(&logSum, &filled, &norm)
	}
	if err != nil {
		return nil, "", err
	}
	limit := loudness * math.Exp(logSum/filled)
	for i, length := range lengths {
		if length > limit {
			loudRows, loudNorm = loudRows+1, loudNorm+length*length
		} else {
			places = append(places, i)
		}
	}
	err = t.Add(&loudRows, &loudNorm)
	if fewAndHeavy := loudRows < filled/10 && loudNorm > norm/2; fewAndHeavy {
		notice = fmt.Sprintf("rows of over %d times the typical length (%.0f of them) would drown the others in a sparse code, "+
			"and are left out of ", loudness, loudRows)
	}
	return places, notice, err
}
