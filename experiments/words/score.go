package words

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
)

// Score is a result on one test set. Items with an unknown word are left out, and letter case is ignored.
type Score struct {
	// Value is nil where it is not defined: for no items, or for cosines that are all equal.
	Value   *float64 `json:"value"`
	Covered int      `json:"covered"`
	Total   int      `json:"total"`
}

// number finds words among the first limit.
func (s *Space) number(limit int, words ...string) (numbers []int, found bool) {
	for _, word := range words {
		i, found := s.folded[fold(word)]
		if !found || i >= limit {
			return nil, false
		}
		numbers = append(numbers, i)
	}
	return numbers, true
}

// ScoreSimilarity returns Spearman's correlation between the cosines and the given similarities.
func (s *Space) ScoreSimilarity(pairs []Pair) Score {
	var ours, given []float64
	for _, pair := range pairs {
		if n, found := s.number(len(s.Words), pair.A, pair.B); found {
			ours, given = append(ours, s.cosine(n[0], n[1])), append(given, pair.Similarity)
		}
	}
	score := Score{Covered: len(ours), Total: len(pairs)}
	if len(ours) > 1 {
		if rho := stat.Correlation(ranks(ours), ranks(given), nil); !math.IsNaN(rho) {
			score.Value = &rho
		}
	}
	return score
}

// ranks gives equal values their mean rank. It sorts values.
func ranks(values []float64) []float64 {
	order, result := make([]int, len(values)), make([]float64, len(values))
	floats.Argsort(values, order)
	for from := 0; from < len(values); {
		to := from + 1
		for to < len(values) && values[to] == values[from] {
			to++
		}
		for _, i := range order[from:to] {
			result[i] = float64(from+to) / 2
		}
		from = to
	}
	return result
}

// ScoreAnalogies returns the share of analogies a : b = c : d for which d is the word nearest to
// b - a + c, other than those three. Only the first limit words take part; 0 means all.
func (s *Space) ScoreAnalogies(analogies []Analogy, limit int) Score {
	const cosineCells = 1 << 25 // held at a time
	if limit <= 0 || limit > len(s.Words) {
		limit = len(s.Words)
	}
	var questions [][]int
	for _, a := range analogies {
		if n, found := s.number(limit, a[:]...); found {
			questions = append(questions, n)
		}
	}
	score := Score{Covered: len(questions), Total: len(analogies)}
	if len(questions) == 0 {
		return score
	}
	spelling := make([]int, limit) // the first word that differs only in case
	for i := range spelling {
		spelling[i] = s.folded[fold(s.Words[i])]
	}
	right := 0.0
	for len(questions) > 0 {
		// Questions share their words, so the cosines of a group's words are found once.
		var queries []int
		rows, n := map[int]int{}, 0
		for ; n < len(questions) && (n == 0 || len(queries)*limit < cosineCells); n++ {
			for _, word := range questions[n][:3] {
				if _, known := rows[word]; !known {
					rows[word], queries = len(queries), append(queries, word)
				}
			}
		}
		right += answer(questions[:n], s.cosines(queries, limit), rows, spelling)
		questions = questions[n:]
	}
	score.Value = new(right / float64(score.Covered))
	return score
}

func answer(questions [][]int, cosines kernel.Dense[float32], rows map[int]int, spelling []int) (right float64) {
	marks := make([]float64, len(questions))
	parallel.Ranges(len(questions), 64, func(from, to int) {
		sums := make([]float32, cosines.Cols)
		for i := from; i < to; i++ {
			q := questions[i]
			kernel.Axpy(sums, -1, cosines.Row(rows[q[0]]), cosines.Row(rows[q[1]]))
			kernel.Axpy(sums, 1, cosines.Row(rows[q[2]]), sums)
			guess, most := -1, float32(math.Inf(-1))
			for word, sum := range sums {
				if sum > most && !slices.Contains(q[:3], spelling[word]) {
					guess, most = spelling[word], sum
				}
			}
			if guess == q[3] {
				marks[i] = 1
			}
		}
	})
	return floats.Sum(marks)
}
