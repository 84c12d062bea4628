package main

import (
	"fmt"
	"slices"

	"github.com/lowrank-go/lowrank/experiments/recommend"
)

func scoreTables(s *recommend.Scores) string {
	if s == nil {
		return ""
	}
	tables := scoreTable("on the "+s.On, s.Standings, s.SVDRank)
	if s.New != nil {
		tables += "\n\n" + scoreTable(fmt.Sprintf("its %s rows in INPUT", grouped(s.Known.Rows)), *s.Known, s.SVDRank)
		tables += "\n\n" + scoreTable(fmt.Sprintf("its %s new rows", grouped(s.New.Rows)), *s.New, s.SVDRank)
	}
	return tables
}

func scoreTable(title string, s recommend.Standings, svdRank int) string {
	rows := [][]string{{title, "this model", fmt.Sprintf("plain SVD, rank %d", svdRank), "popularity"}}
	rivals := [][]recommend.Score{s.Autoencoder, s.SVD, s.Popularity}
	if s.SVD == nil {
		rows[0], rivals = slices.Delete(rows[0], 2, 3), slices.Delete(rivals, 1, 2)
	}
	for k, own := range s.Autoencoder {
		recall, ndcg := []string{fmt.Sprint("recall@", own.At)}, []string{fmt.Sprint("NDCG@", own.At)}
		for _, scores := range rivals {
			recall = append(recall, fmt.Sprintf("%.4f", scores[k].Recall))
			ndcg = append(ndcg, fmt.Sprintf("%.4f", scores[k].NDCG))
		}
		rows = append(rows, recall, ndcg)
	}
	return table(rows)
}

// noteScores tells what the scores leave out, and whether popularity wins.
func (c *recommendCommand) noteScores(s *recommend.Scores) {
	if s == nil {
		return
	}
	if s.Seen > 0 {
		c.notice("%d of the test's entries are in INPUT too, and were left out since no list holds them; --keep-seen scores them",
			s.Seen)
	}
	if s.Disliked > 0 {
		c.notice("%d entries of the %s are negative, and were left out as dislikes", s.Disliked, s.On)
	}
	last := len(s.Autoencoder) - 1
	if own, popular := s.Autoencoder[last].NDCG, s.Popularity[last].NDCG; popular > own {
		c.notice("popularity scores higher than this model (NDCG %.4f against %.4f): "+
			"the rows may have too few entries, or too little in common", popular, own)
	}
}
