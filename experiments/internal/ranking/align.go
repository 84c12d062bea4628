package ranking

import (
	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/model"
)

// Align is the network's, for rows that have not seen the columns that they lack.
func Align(network *model.Autoencoder, x *data.Matrix) (aligned *data.Matrix, unknown []string, err error) {
	if err := batch.CheckKnown(x); err != nil {
		return nil, nil, err
	}
	listed := x.WithReading(data.Reading{Entries: true})
	if aligned, unknown, err = network.Align(listed); aligned == listed {
		aligned = x
	}
	return aligned, unknown, err
}
