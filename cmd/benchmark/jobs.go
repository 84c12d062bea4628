package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/data/jieba"
)

type job struct {
	name   string
	rank   int
	center bool
	load   func() (*data.Matrix, error)
}

func jobsFor(arguments []string, scale float64) (jobs []job, err error) {
	for _, argument := range arguments {
		rest, center := strings.CutSuffix(argument, ":center")
		colon := strings.LastIndex(rest, ":")
		rank, err := strconv.Atoi(rest[colon+1:])
		if colon < 1 || err != nil {
			return nil, fmt.Errorf("%q is not FILE:RANK or FILE:RANK:center", argument)
		}
		path := rest[:colon]
		jobs = append(jobs, job{strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), rank, center, func() (*data.Matrix, error) {
			return readMatrix(path)
		}})
	}
	if jobs == nil {
		jobs = ownJobs(scale)
	}
	return jobs, nil
}

// ownJobs have the shapes, and roughly the skew, of the real matrices in docs/performance.md.
func ownJobs(scale float64) []job {
	scaled := func(n int) int { return max(2, int(scale*float64(n))) }
	topical := func(rows, columns, draws int, weighting data.Weighting) func() (*data.Matrix, error) {
		return func() (*data.Matrix, error) {
			m, err := topicCounts(scaled(rows), scaled(columns), draws)
			if err != nil {
				return nil, err
			}
			prepared, err := data.Preparation{Weighting: weighting}.Prepare(m)
			if err != nil {
				return nil, err
			}
			return prepared.Weighted, nil
		}
	}
	words := func() (*data.Matrix, error) {
		m, _, err := jieba.Read(&format.Options{MinCount: jieba.Full / min(1, scale)})
		return m, err
	}
	return []job{
		{"contexts", scaled(100), false, topical(50000, 50000, 400, data.PPMI)},
		{"documents", scaled(100), false, topical(6000, 50000, 1500, data.TFIDF)},
		{"visits", scaled(256), false, topical(30000, 40000, 32, data.Log)},
		{"strokes", scaled(20), true, func() (*data.Matrix, error) { return strokes(scaled(60000)) }},
		{"jieba", scaled(32), false, words},
		{"jieba", scaled(981), false, words},
	}
}

// topicCounts has rows of that mean number of draws, each from one of the row's three topics or from
// a common one. Topics, and the columns within each, are as uneven as by Zipf's law.
func topicCounts(rows, columns, draws int) (*data.Matrix, error) {
	const topics = 1000
	rng, builder := rand.New(rand.NewPCG(1, 1)), data.NewBuilder(0)
	zipf := func(n int) int { return min(n-1, int(10*math.Pow(float64(n)/10+1, rng.Float64())-10)) }
	order, favourites := rng.Perm(columns), rng.Perm(max(topics, columns))
	for i := range rows {
		starts := [...]int{favourites[zipf(topics)], favourites[zipf(topics)], favourites[zipf(topics)], 0}
		for range 1 + int(float64(draws)*math.Exp(rng.NormFloat64()-0.5)) {
			builder.Add(i, order[(starts[rng.IntN(len(starts))]+zipf(columns))%columns], 1)
		}
	}
	return builder.Build(rows, columns)
}

// strokes are pictures of 28 x 28 pixels, each of a curve by a soft pen.
func strokes(count int) (*data.Matrix, error) {
	const side, dabs = 28, 40
	rng, pictures := rand.New(rand.NewPCG(1, 2)), mat.NewDense(count, side*side, nil)
	point := func() complex128 { return complex(3+21*rng.Float64(), 3+21*rng.Float64()) }
	for i := range count {
		a, b, c, d, pixels := point(), point(), point(), point(), pictures.RawRowView(i)
		for dab := range dabs {
			t := complex(float64(dab)/(dabs-1), 0)
			pen := (1-t)*(1-t)*((1-t)*a+3*t*b) + t*t*(3*(1-t)*c+t*d)
			for y := int(imag(pen)) - 2; y <= int(imag(pen))+3; y++ {
				for x := int(real(pen)) - 2; x <= int(real(pen))+3; x++ {
					pixels[y*side+x] = max(pixels[y*side+x], 1-math.Hypot(float64(x)-real(pen), float64(y)-imag(pen))/3)
				}
			}
		}
	}
	return data.From(pictures)
}

func readMatrix(path string) (*data.Matrix, error) {
	m, _, err := format.Read(path, nil)
	return m, err
}
