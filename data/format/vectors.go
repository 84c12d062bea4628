package format

import (
	"bufio"

	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
	"github.com/lowrank-go/lowrank/internal/vectorfile"
)

func (p *parser) looksLikeVectors(r *bufio.Reader) bool {
	head, _ := r.Peek(r.Size()) // a shorter file is judged by what it has
	return !p.laidOut() && !p.Partial && p.Skip == 0 && p.Comment == "" && p.Encoding == "" && vectorfile.Detect(head)
}

func (p *parser) vectors(r *bufio.Reader) error {
	p.info.Format = Vectors
	err := vectorfile.Read(r, func(word string, vector []float64) error {
		for j, value := range vector {
			p.add(p.rows, j, value)
		}
		p.rows, p.columns, p.rowLabels = p.rows+1, len(vector), append(p.rowLabels, word)
		return p.keep(word)
	})
	if err != nil && p.Format == "" {
		return wording.Errorf("%w; it was read as word vectors, and Options.Format=table says otherwise", err)
	}
	return err
}
