package predict_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/experiments/predict"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/train"
)

// mixed has columns that follow one hidden level, each in units and with a shape of its own.
func mixed(rng *rand.Rand, rows, columns int, known float64) *mat.Dense {
	levels := Cells(rows, 1, func(int, int) float64 { return rng.NormFloat64() })
	x := mat.NewDense(rows, columns, nil)
	for j := range columns {
		unit, offset, skewed := math.Pow(10, 8*rng.Float64()-3), float64(rng.IntN(3)*5), rng.IntN(3) == 0
		for i := range rows {
			value := levels.At(i, 0) + rng.NormFloat64()/2
			if skewed {
				value = math.Exp(value)
			}
			x.Set(i, j, unit*(offset+value))
			if rng.Float64() > known && i+j > 0 {
				x.Set(i, j, math.NaN())
			}
		}
	}
	return x
}

func fill(t *testing.T, m *data.Matrix) *data.Matrix {
	network := Must(train.Fit(t.Context(), m, min(3, predict.DefaultRank(m.Dims())), &train.Settings{Loss: train.Observed, Epochs: 15}))
	return Must(predict.Fill(t.Context(), network, m))
}

func TestFillsStayNearTheirColumnsRange(t *testing.T) {
	for seed := range uint64(200) {
		rng := Seeded(seed)
		rows, columns := 5+rng.IntN(100), []int{2, 5, 12, 70}[seed%4]
		x := mixed(rng, rows, columns, 0.05+0.85*math.Pow(rng.Float64(), 2))
		filled := fill(t, Must(data.NewPartial(x)))
		for j := range columns {
			known := slices.DeleteFunc(mat.Col(nil, j, x), math.IsNaN)
			for i := 0; i < rows && len(known) > 0; i++ {
				low, high, got := slices.Min(known), slices.Max(known), filled.At(i, j)
				if got < 2*low-high-1e-12*math.Abs(low) || got > 2*high-low+1e-12*math.Abs(high) || got < 0 && low >= 0 {
					t.Fatalf("seed %d: column %d runs from %g to %g, and was filled with %g", seed, j, low, high, got)
				}
			}
		}
	}
}

func TestFillChangesNothingButTheHoles(t *testing.T) {
	spellings := []func(rng *rand.Rand) string{
		func(rng *rand.Rand) string { return fmt.Sprintf("%05d", rng.IntN(3000)) },
		func(rng *rand.Rand) string { return []string{"true", "FALSE"}[rng.IntN(2)] },
		func(rng *rand.Rand) string { return fmt.Sprint(1234567890123456789 + rng.IntN(1000)) },
		func(rng *rand.Rand) string { return fmt.Sprintf("%.2f", 170+10*rng.NormFloat64()) },
		func(rng *rand.Rand) string { return fmt.Sprintf("%.1e", rng.NormFloat64()/1000) },
	}
	rapid.Check(t, func(r *rapid.T) {
		rng, labelled, columns := Rand(r), rapid.Bool().Draw(r, "labelled"), rapid.IntRange(2, 6).Draw(r, "columns")
		options := &format.Options{Partial: true, Format: format.Table, Header: format.Yes, Transpose: rapid.Bool().Draw(r, "transpose")}
		table, firstValue := [][]string{nil}, 0
		if labelled {
			table[0], firstValue = []string{"name", "remark"}, 2
		}
		for j := range columns {
			table[0] = append(table[0], fmt.Sprint("m", j))
		}
		options.Keep = strings.Join(table[0][firstValue:], ",")
		kinds, rows := rng.Perm(len(spellings)+1), 4+rng.IntN(12)
		for i := range rows {
			var row []string
			if labelled {
				row = []string{fmt.Sprint("p", i), []string{"a, b", `6" tall`, " padded", "新"}[rng.IntN(4)]}
			}
			empty := i > 1 && !options.Transpose && rng.IntN(5) == 0
			for j := range columns {
				cell := spellings[kinds[j]%len(spellings)](rng)
				if empty || i > 1 && j > 0 && rng.IntN(3) == 0 {
					cell = []string{"", "NA"}[rng.IntN(2)]
				}
				row = append(row, cell)
			}
			table = append(table, row)
		}
		var text strings.Builder
		OK(r, csv.NewWriter(&text).WriteAll(table))
		m, info, err := format.Parse(strings.NewReader(text.String()), options)
		OK(r, err)
		path := filepath.Join(t.TempDir(), "filled.csv")
		OK(r, info.Refill(path, fill(t, m)))
		got := Must(csv.NewReader(strings.NewReader(string(Must(os.ReadFile(path))))).ReadAll())
		for i := 1; i < min(len(table), len(got)); i++ {
			for j := firstValue; j < len(table[i]); j++ {
				if value, err := strconv.ParseFloat(got[i][j], 64); err == nil && !math.IsNaN(value) && (table[i][j] == "" || table[i][j] == "NA") {
					table[i][j] = got[i][j]
				} else if got[i][j] == "" || got[i][j] == "NA" {
					r.Fatalf("row %d, column %d is still a hole", i, j)
				}
			}
		}
		if !slices.EqualFunc(got, table, slices.Equal) {
			r.Fatalf("got %q, want %q", got, table)
		}
	})
}
