package format

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"

	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

var svmlightPattern = regexp.MustCompile(`(?m)^[ \t]*([-+\d.,eE]+[ \t]+)?(qid:\d+[ \t]+)?\d+:[-+.\d][-+.\deE]*([ \t]+\d+:|[ \t]*(#|$))`)

func looksLikeSVMLight(sample []byte) bool {
	lines := 0
	for line := range bytes.Lines(sample) {
		line = bytes.TrimSpace(line)
		if len(line) > 0 && line[0] != '#' && bytes.ContainsAny(line, " \t,;") {
			lines++
		}
	}
	return 2*len(svmlightPattern.FindAllIndex(sample, -1)) > lines
}

// svmlight drops the targets. Like scikit-learn, it counts features from 1 unless it meets a 0.
// Columns are labelled with their feature numbers, so that files of different widths match.
func (p *parser) svmlight(text io.Reader) error {
	lowest, highest := 1, 0
	err := textfile.EachLine(text, func(line []byte) error {
		line, _, _ = bytes.Cut(line, []byte("#"))
		if len(line) == 0 {
			return nil
		}
		first := true
		for field, rest := textfile.Field(line); len(field) > 0; field, rest = textfile.Field(rest) {
			name, number, isPair := bytes.Cut(field, []byte(":"))
			isTarget := first && !isPair
			first = false
			if isTarget || string(name) == "qid" {
				continue
			}
			feature := wholeNumber(name)
			if !isPair || feature < 0 || feature >= math.MaxInt32 {
				return fmt.Errorf("%s is not a feature:value pair with a feature below %d", quote(string(field)), math.MaxInt32)
			}
			value, err := plainNumber(number)
			if err != nil {
				return fmt.Errorf("row %d, feature %d: %w", p.rows+1, feature, err)
			}
			lowest, highest = min(lowest, feature), max(highest, feature)
			p.add(p.rows, feature, value)
		}
		p.rows++
		return nil
	})
	if err == nil {
		err = p.claim(p.rows, highest+1-lowest, 0)
	}
	if err != nil || p.columns == 0 {
		return err
	}
	if lowest == 1 {
		p.columnPlaces = make([]int32, highest+1)
		for feature := 1; feature <= highest; feature++ {
			p.columnPlaces[feature] = int32(feature - 1)
		}
	}
	if p.columns <= mostLabelledFeatures {
		for feature := lowest; feature <= highest; feature++ {
			p.columnLabels = append(p.columnLabels, strconv.Itoa(feature))
		}
	}
	return nil
}

// mostLabelledFeatures keeps a hashed feature space from filling memory with labels.
const mostLabelledFeatures = 1 << 22
