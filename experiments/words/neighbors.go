package words

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/plumbing/label"
)

// Neighbor is a word or document, and its cosine with a query.
type Neighbor struct {
	Label      string  `json:"label"`
	Similarity float64 `json:"similarity"`
}

// Nearest returns the top words nearest to the sum of the unit vectors of plus, less those of
// minus, leaving out these words themselves. A top of 0 means all. The error for an unknown word
// offers the nearest spellings.
func (s *Space) Nearest(plus, minus []string, top int) ([]Neighbor, error) {
	var queries []int
	for _, word := range slices.Concat(plus, minus) {
		i, found := s.exact[word]
		if !found {
			if i, found = s.folded[fold(word)]; !found {
				return nil, fmt.Errorf("%q is not in the vocabulary; the nearest spellings are %s", word, strings.Join(s.spellings(word), ", "))
			}
		}
		queries = append(queries, i)
	}
	signs := slices.Concat(slices.Repeat([]float64{1}, len(plus)), slices.Repeat([]float64{-1}, len(minus)))
	cosines, scores, squaredLength := s.cosines(queries, len(s.Words)), make([]float64, len(s.Words)), 0.0
	for q, sign := range signs {
		for i, cosine := range cosines.Row(q) {
			scores[i] += sign * float64(cosine)
		}
	}
	for q, sign := range signs {
		squaredLength += sign * scores[queries[q]]
	}
	if squaredLength < 1e-6 {
		return nil, errors.New("the query is the zero vector, which is near nothing")
	}
	floats.Scale(1/math.Sqrt(squaredLength), scores)
	return best(s.Words, scores, queries, top), nil
}

func best(labels []string, cosines []float64, skip []int, top int) []Neighbor {
	neighbors := make([]Neighbor, 0, len(labels))
	for i, label := range labels {
		if !slices.Contains(skip, i) {
			neighbors = append(neighbors, Neighbor{label, max(-1, min(1, cosines[i]))})
		}
	}
	slices.SortStableFunc(neighbors, func(a, b Neighbor) int { return cmp.Compare(b.Similarity, a.Similarity) })
	if top > 0 {
		return neighbors[:min(top, len(neighbors))]
	}
	return neighbors
}

func (s *Space) spellings(word string) []string {
	closeness := make([]float64, len(s.Words))
	for i, known := range s.Words {
		closeness[i] = 1 / float64(1+levenshtein.ComputeDistance(fold(word), known))
	}
	var nearest []string
	for _, neighbor := range best(s.Words, closeness, nil, 5) {
		nearest = append(nearest, label.Printable(neighbor.Label))
	}
	return nearest
}
