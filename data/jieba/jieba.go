package jieba

import (
	"bytes"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/data/internal/lexicon"
)

// The least frequencies of the two built-in matrices.
const (
	Full  = 100  // 3180 x 2986, with 23,630 words
	Small = 3000 // 735 x 703, with 1,738 words
)

// Read returns the frequencies of the words, first character by second. Of the options, which may
// be nil, MinCount (default Full), Transpose and MemoryLimit apply.
func Read(options *format.Options) (*data.Matrix, format.Info, error) {
	chosen := format.Options{Format: format.Dictionary, MinCount: Full}
	if options != nil {
		chosen.Transpose, chosen.MemoryLimit = options.Transpose, options.MemoryLimit
		if options.MinCount != 0 {
			chosen.MinCount = options.MinCount
		}
	}
	return format.Parse(bytes.NewReader(lexicon.Pairs), &chosen)
}
