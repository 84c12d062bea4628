package main

import (
	"fmt"
	"strconv"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/model"
)

type deriveResult struct {
	Method    model.Method        `json:"method"`
	Weight    data.Weighting      `json:"weight"`
	Rank      int                 `json:"rank"`
	Cells     []derivedCell       `json:"cells"`
	Holdout   *experiments.Recall `json:"holdout,omitempty"`
	RealWords *realWords          `json:"real_words,omitempty"`
	Loss      model.Loss          `json:"loss"`
	Ranks     []rankRecall        `json:"ranks,omitempty"`
}

type derivedCell struct {
	experiments.Cell
	Word string `json:"word,omitempty"`
	Real *bool  `json:"real,omitempty"`
}

type rankRecall struct {
	Rank    int                `json:"rank"`
	Holdout experiments.Recall `json:"holdout"`
}

func (r deriveResult) eachCell(write func(row, column string, score float64) error) error {
	for _, cell := range r.Cells {
		if err := write(cell.Row, cell.Column, cell.Score); err != nil {
			return err
		}
	}
	return nil
}

func (r deriveResult) rankTable() string {
	if r.Ranks == nil {
		return ""
	}
	rows := [][]string{{"rank", "held-out recall@20", "held-out NDCG@20"}}
	for _, k := range r.Ranks {
		rows = append(rows,
			[]string{strconv.Itoa(k.Rank), fmt.Sprintf("%.4f", k.Holdout.Recall), fmt.Sprintf("%.4f", k.Holdout.NDCG)})
	}
	return table(rows)
}

func (r deriveResult) cellTable() string {
	if len(r.Cells) == 0 {
		return "No empty cell scores above zero and --min-score. At a lower rank the factors fill in more."
	}
	rows := [][]string{{"row", "column", "score"}}
	if r.Cells[0].Word != "" {
		rows[0] = []string{"word", "score"}
	}
	if r.Cells[0].Real != nil {
		rows[0] = append(rows[0], "real (in the dictionary, but too rare for the matrix)")
	}
	for _, cell := range r.Cells {
		row := []string{cell.Row, cell.Column, fmt.Sprintf("%.6f", cell.Score)}
		if cell.Word != "" {
			row = []string{cell.Word, row[2]}
		}
		if cell.Real != nil && *cell.Real {
			row = append(row, "yes")
		}
		rows = append(rows, row)
	}
	return table(rows)
}

func (r deriveResult) measures() string {
	rows := [][]string{{"", string(r.Method), "popularity"}}
	if w := r.RealWords; w != nil {
		percent := func(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
		rows = append(rows, []string{"real in the top 100", percent(w.Top100), percent(w.PopularityTop100)},
			[]string{"real in the top 1000", percent(w.Top1000), percent(w.PopularityTop1000)})
		if w.SVDRank > 0 {
			for i, cell := range []string{fmt.Sprint("plain SVD, rank ", w.SVDRank), percent(*w.SVDTop100), percent(*w.SVDTop1000)} {
				rows[i] = append(rows[i], cell)
			}
		}
	}
	if h := r.Holdout; h != nil {
		rows = append(rows, []string{"held-out recall@20", fmt.Sprintf("%.4f", h.Recall), fmt.Sprintf("%.4f", h.PopularityRecall)},
			[]string{"held-out NDCG@20", fmt.Sprintf("%.4f", h.NDCG), fmt.Sprintf("%.4f", h.PopularityNDCG)})
	}
	if len(rows) == 1 {
		return ""
	}
	return table(rows)
}
