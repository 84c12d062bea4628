package words

import (
	"math"
	"reflect"
	"strings"
	"testing"

	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
)

type row = []float64

// spaces returns the same vectors stored dense and sparse.
func spaces() []*Space {
	labels := []string{"Man", "woman", "king", "queen", "apple", "man"}
	x := Rows(row{1, 0, 0, 0}, row{0, 2, 0, 0}, row{3, 0, 4, 0}, row{0, 3, 4, 0}, row{0, 0, 0, 1}, row{0, 0, 0, 0})
	return []*Space{FromVectors(model.NewVectors(x, labels)), Must(FromMatrix(Must(Stored(x, 0).WithLabels(labels, nil))))}
}

func TestNearest(t *testing.T) {
	for _, s := range spaces() {
		near := Must(s.Nearest([]string{"KING"}, nil, 2))
		analogy := Must(s.Nearest([]string{"king", "woman"}, []string{"Man"}, 1))
		if near[0].Label != "queen" || near[1].Label != "Man" || analogy[0].Label != "queen" {
			t.Fatalf("%v, %v", near, analogy)
		}
		Same(t, "cosines", Vector(near[0].Similarity, near[1].Similarity, analogy[0].Similarity), Vector(0.64, 0.6, 1.24/math.Sqrt(1.8)), 1e-6)
		_, err := s.Nearest([]string{"quean"}, nil, 1)
		Fails(t, err, "spellings are queen")
		_, err = s.Nearest([]string{"man"}, nil, 1)
		Fails(t, err, "zero vector")
	}
}

func TestScores(t *testing.T) {
	pairs := []Pair{{"king", "queen", 9}, {"man", "king", 3}, {"apple", "king", 1}, {"woman", "apple", 4}, {"king", "unknown", 5}}
	analogies := []Analogy{{"man", "woman", "KING", "queen"}, {"man", "woman", "king", "apple"}, {"a", "b", "c", "d"}}
	for _, s := range spaces() {
		// The ranks 4, 3, 1.5, 1.5 against 4, 2, 1, 3.
		similarity, all, few := s.ScoreSimilarity(pairs), s.ScoreAnalogies(analogies, 0), s.ScoreAnalogies(analogies, 4)
		Same(t, "scores", Vector(*similarity.Value, *all.Value, *few.Value), Vector(3/math.Sqrt(4.5*5), 0.5, 1), 1e-12)
		if similarity.Covered != 4 || similarity.Total != 5 || all.Covered != 2 || few.Covered != 1 {
			t.Fatalf("%+v, %+v, %+v", similarity, all, few)
		}
	}
	if score := OneHot(spaces()[0].Words).ScoreSimilarity(pairs); score.Value != nil || score.Covered != 4 {
		t.Fatalf("one-hot: %+v", score)
	}
}

func TestSetsAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{
		"# note\ntea\tcoffee\t7.5\n", "\ufeffWord 1,Word 2,Mean\r\n\r\n\"tea\",\"coffee\",7.5\r\n,,\r\n", "My pairs\ntea;coffee;7,5", "tea  coffee 7.5\n",
		",a,b,score\n0,tea,coffee,7.5\n", "word1\tword2\tPOS\tSimLex999\ntea\tcoffee\tN\t7.5\t4.1\n",
	} {
		if got := Must(ReadPairs(File(t, "pairs", text))); !reflect.DeepEqual(got, []Pair{{"tea", "coffee", 7.5}}) {
			t.Errorf("%q gives %v", text, got)
		}
	}
	_, err := ReadAnalogies(File(t, "questions", ": section\na b c d\na b c\n"))
	Fails(t, err, "questions", "line 3", "four words")
}

func FuzzSets(f *testing.F) {
	f.Add("# note\ntea\tcoffee\t7.5\n: section\na b c d\n")
	f.Fuzz(func(t *testing.T, text string) {
		pairs, pairErr := parseSet(strings.NewReader(text), parsePair)
		analogies, analogyErr := parseSet(strings.NewReader(text), parseAnalogy)
		if pairErr == nil && len(pairs) == 0 || analogyErr == nil && len(analogies) == 0 {
			t.Fatal("an empty set was accepted")
		}
	})
}
