package format

import (
	"fmt"
	"io"
	"math"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
)

// claim takes a header's word for the shape, unless memory could not hold it.
func (p *parser) claim(rows, columns int, entries float64) error {
	const entryBytes = 16
	if rows < 0 || columns < 0 || rows > math.MaxInt32 || columns > math.MaxInt32 {
		return fmt.Errorf("the header claims %d x %d, and the limit is %d rows or columns", rows, columns, math.MaxInt32)
	}
	p.rows, p.columns = rows, columns
	need := memory.ShapeBytes(rows, columns)
	if p.MemoryLimit == 0 {
		need += entryBytes * entries
	}
	claim := fmt.Sprintf("the header claims %d x %d with %.0f entries, which", rows, columns, entries)
	if err := memory.Check(claim, need); err != nil {
		return wording.Errorf("%w; if the header is right, stream the file with Options.MemoryLimit", err)
	}
	p.builder.Grow(int(min(entries, float64(p.fileBytes)))) // no more than the file could hold uncompressed
	return nil
}

// keep counts a label against the memory limit. While the file is read, a label also has a place
// in a list that grows, and in an index. The need in a refusal supposes that the rest of the file is like its start.
func (p *parser) keep(label string) error {
	const readingBytes = 128
	p.labelBytes += memory.LabelBytes(label) + readingBytes
	if p.MemoryLimit == 0 || p.labelBytes < p.nextCheck {
		return nil
	}
	p.nextCheck = p.labelBytes + 1<<18
	budget := memory.Budget{Limit: p.MemoryLimit}
	err := budget.CheckReading("holding the labels so far", p.labelBytes)
	if err == nil || p.file == nil {
		return err
	}
	const readAhead = 2 << 20
	if at, failed := p.file.Seek(0, io.SeekCurrent); failed == nil {
		read := max(at-readAhead, at/2, 1)
		return budget.Check("holding the labels", p.labelBytes*float64(p.fileBytes)/float64(read))
	}
	return err
}

func (p *parser) keepAll(labels []string) error {
	for _, label := range labels {
		if err := p.keep(label); err != nil {
			return err
		}
	}
	return nil
}

// checkCells refuses lines whose cells would not fit in memory, once cut by every delimiter that is tried.
func (p *parser) checkCells(sample []byte) error {
	const cellBytes = 96
	cells := 0
	for _, c := range sample {
		if c == ',' || c == ';' || c == ' ' || c == '\t' || c == '|' || c == ':' || p.Delimiter != "" && c == p.Delimiter[0] {
			cells++
		}
	}
	need := float64(cellBytes*cells + 4*len(sample))
	if need < 64<<20 { // any sample of short lines
		return nil
	}
	return memory.Budget{Limit: p.MemoryLimit}.Check("cutting such long lines into cells", need)
}

// untilFault ends the input once the builder can take no more.
type untilFault struct {
	io.Reader
	builder *data.Builder
}

func (r untilFault) Read(p []byte) (int, error) {
	if err := r.builder.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}
