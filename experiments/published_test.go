//go:build long

package experiments

import (
	"testing"

	"github.com/lowrank-go/lowrank/data/jieba"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// The scores in Su Jianlin's "SVD Decomposition (I): Autoencoders and Artificial Intelligence" (2017).
var published = map[string]float64{
	"龙脑": 10.271244, "龙脚": 12.496673, "龙腊": 16.860170, "龙腿": 12.172765, "龙莲": 11.362767, "龙蔗": 67.800909, "龙薯": 30.580730,
	"七讲": 11.439969, "七评": 12.362163, "七课": 11.587767, "七郎": 12.789438, "七隐": 10.479609, "七页": 15.499356, "七项": 18.802959,
	"怨怒": 29.831461, "怨恶": 15.875075, "怨苦": 24.979326, "怪兔": 10.246062, "怪奇": 12.768122, "怪孩": 14.391967, "怪形": 14.856068,
}

func TestLongPublishedWordList(t *testing.T) {
	m, _, err := jieba.Read(nil)
	OK(t, err)
	for _, method := range []model.Method{train.SVD, train.Autoencoder} {
		t.Run(string(method), func(t *testing.T) {
			network := Must(train.Fit(t.Context(), m, 981, &train.Settings{Method: method, Seed: 1}))
			scores := map[string]float64{}
			for _, cell := range Must(Derive(t.Context(), m, network, &DeriveOptions{Top: -1, MinScore: 10})) {
				scores[cell.Row+cell.Column] = cell.Score
			}
			for word, want := range published {
				Near(t, word, scores[word], want, map[model.Method]float64{train.SVD: 1e-5, train.Autoencoder: want / 100}[method])
			}
		})
	}
}
