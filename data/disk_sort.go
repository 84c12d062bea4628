package data

import (
	"slices"

	"github.com/lowrank-go/lowrank/internal/plumbing/scratch"
)

// sortOnDisk deals the entries into bands of rows that fit in memory, then sorts each band.
// Summing repeats only shortens a band, so the result overwrites the same file from its start.
func (b *Builder) sortOnDisk(start []int, columns int) (_ *scratch.File, merged []int, err error) {
	file, err := scratch.New()
	if err != nil {
		return nil, nil, err
	}
	defer func() {
		if err != nil {
			file.Close()
		}
	}()
	rows := len(start) - 1
	var bounds []int
	for row := 0; row < rows; {
		bounds = append(bounds, row)
		fit, _ := slices.BinarySearch(start, start[row]+int(b.spool.limit/sortShare))
		row = max(row+1, fit-1)
	}
	if err := b.deal(file, start, bounds); err != nil {
		return nil, nil, err
	}
	bounds, merged = append(bounds, rows), make([]int, 1, rows+1)
	sorted := spool{file: file}
	for band, first := range bounds[:len(bounds)-1] {
		block, err := b.sortBand(file, start[first:bounds[band+1]+1], first, columns)
		if err != nil {
			return nil, nil, err
		}
		for i := range block.Rows {
			index, values := block.Row(i)
			for p, v := range values {
				if v-v != 0 {
					return nil, nil, infinite(first+i, int(index[p]))
				}
				if err := sorted.add(entry{int32(first + i), index[p], v}); err != nil {
					return nil, nil, err
				}
			}
			merged = append(merged, merged[first+i]+len(values))
		}
	}
	return file, merged, sorted.flush()
}

// deal copies each spooled entry into its band's part of file. bounds has each band's first row.
func (b *Builder) deal(file *scratch.File, start, bounds []int) error {
	bands := make([]spool, len(bounds))
	for band, first := range bounds {
		bands[band] = spool{file: file, written: start[first]}
	}
	room := max(256, int(b.spool.limit/sortShare)/len(bands))
	err := b.eachSpooled(func(e entry) error {
		after, _ := slices.BinarySearch(bounds, int(e.row)+1)
		band := &bands[after-1]
		band.buffer = append(band.buffer, e)
		if len(band.buffer) < room {
			return nil
		}
		return band.flush()
	})
	for band := 0; band < len(bands) && err == nil; band++ {
		err = bands[band].flush()
	}
	return err
}

func (b *Builder) sortBand(file *scratch.File, start []int, first, columns int) (Block, error) {
	rows := len(start) - 1
	band := Builder{unordered: true, partial: b.partial, merge: b.merge}
	band.Grow(start[rows] - start[0])
	err := readEntries(file, start[0], start[rows], make([]entry, bufferEntries), func(entries []entry) error {
		for _, e := range entries {
			band.Add(int(e.row)-first, int(e.column), e.value)
		}
		return nil
	})
	block := band.compress(rows, columns)
	b.repeats += band.repeats
	return block, err
}
