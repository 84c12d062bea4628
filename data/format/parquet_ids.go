package format

import (
	"bytes"
	"hash/maphash"

	"github.com/lowrank-go/lowrank/data/internal/sheet"
)

// idColumn numbers the labels in a column. In a shuffled file each is a cache miss or three in the
// labeller's map, so those already seen are found by a fingerprint, a batch at a time, and the misses overlap.
type idColumn struct {
	*sheet.Column
	*labeller
	seen  []fingerprint // open addressing; at most half full
	used  int
	batch []fingerprint
	text  []byte
}

// fingerprint has 96 bits of hash, so that two of a billion labels share one in one file of 10¹¹.
type fingerprint struct {
	high   uint64
	low    uint32
	number int32 // plus one
}

var highSeed, lowSeed = maphash.MakeSeed(), maphash.MakeSeed()

func (c *idColumn) slot(f fingerprint) *fingerprint {
	for at := f.high; ; at++ {
		if s := &c.seen[at&uint64(len(c.seen)-1)]; s.number == 0 || s.high == f.high && s.low == f.low {
			return s
		}
	}
}

func (c *idColumn) read(out []int32, values []sheet.Value) (done int, err error) {
	if old := c.seen; 2*(c.used+len(values)) > len(old) {
		c.seen = make([]fingerprint, max(2*len(old), 1<<12))
		for _, f := range old {
			if f.number > 0 {
				*c.slot(f) = f
			}
		}
	}
	c.batch = c.batch[:0]
	for i, v := range values {
		if v.IsNull() {
			return i, errIncomplete
		}
		c.text = v.AppendBytes(c.text[:0])
		c.batch = append(c.batch, fingerprint{high: maphash.Bytes(highSeed, c.text), low: uint32(maphash.Bytes(lowSeed, c.text))})
	}
	for i, f := range c.batch { // only to fetch the slots
		out[i] = c.seen[f.high&uint64(len(c.seen)-1)].number
	}
	for i, f := range c.batch {
		s := c.slot(f)
		if s.number == 0 {
			c.text = bytes.TrimSpace(c.AppendText(c.text[:0], values[i]))
			if len(c.text) == 0 {
				return i, errIncomplete
			}
			*s, c.used = fingerprint{f.high, f.low, int32(c.number(string(c.text))) + 1}, c.used+1
		}
		out[i] = s.number - 1
	}
	return len(values), nil
}
