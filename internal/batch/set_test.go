package batch

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/kernel"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
)

// The sizes make several tasks of every loop, and two bands of the first sparse batch.
func TestThreadsPackAndMultiplyBatchesToTheSameBits(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	const rows, columns, size = 9000, 120, 4200
	sparse, w := Random(Seeded(1), rows, columns, 0.3), Random(Seeded(2), columns, 20, 1)
	for name, c := range map[string]struct {
		cells       *mat.Dense
		stored      mat.Matrix
		bandsInLead int
	}{
		"sparse":       {sparse, Stored(sparse, 0), 2},
		"streamed":     {sparse, Stored(sparse, 1<<28), 2},
		"mostly zeros": {sparse, sparse, 2},
		"dense":        {Random(Seeded(3), rows, columns, 1), Random(Seeded(3), rows, columns, 1), 0},
	} {
		for _, center := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", centred ", center), func(t *testing.T) {
				gram := func(threads int) (products []float64, packed []*Batch[float64]) {
					runtime.GOMAXPROCS(threads)
					source, _, err := Prepare(c.stored, data.Preparation{Center: center})
					OK(t, err)
					set := Must(NewSet[float64](t.Context(), source, size, 1, Seeded(4)))
					defer set.Close()
					sum := kernel.NewDense[float64](w.Dims())
					OK(t, set.Sum(t.Context(), sum, func(first int, x *Batch[float64]) {
						if bands := max(0, len(x.bands)-1); first == 0 && bands != c.bandsInLead {
							t.Errorf("the first batch has %d bands", bands)
						}
						codes := kernel.NewDense[float64](x.Rows, sum.Cols)
						x.Mul(codes, kernel.FromGonum(w))
						x.AddTransposed(sum, codes)
					}))
					return sum.Data, set.batches
				}
				alone, packedAlone := gram(1)
				if together, packed := gram(5); !slices.Equal(alone, together) || !reflect.DeepEqual(packedAlone, packed) {
					t.Error("one thread and five differ")
				}

				cells := c.cells
				if center {
					cells = Centred(cells)
				}
				var want mat.Dense
				want.Product(cells.T(), cells, w)
				Same(t, "M'M w", mat.NewDense(columns, 20, alone), &want, 1e-8)
			})
		}
	}
}

func TestThreadsVisitEachColumnOfAPartialBatchOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	cells := Random(Seeded(1), 40, 700, 0.2)
	source, _, err := Prepare(Must(data.NewPartial(Stored(cells, 0))), data.Preparation{})
	OK(t, err)
	got := mat.NewDense(40, 700, nil)
	Must(Must(NewSet[float64](t.Context(), source, 40, 1, nil)).At(0)).EachColumn(func(j int, rows []int32, values []float64) {
		for p, i := range rows {
			got.Set(int(i), j, got.At(int(i), j)+values[p])
		}
	})
	Same(t, "cells", got, cells, 0)
}

func TestPackingEndsWithItsContext(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	source, _, err := Prepare(Counts(Seeded(1), 500, 40, 5), data.Preparation{})
	OK(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := NewSet[float32](ctx, source, 50, 1, nil); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
}
