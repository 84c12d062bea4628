package corpus

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/data/internal/sheet"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

func (r *reader) readJSON(ctx context.Context, text io.Reader) error {
	wanted := strings.Split(strings.TrimSuffix(r.options.TextColumn+","+r.options.IDColumn, ","), ",")
	places, found := indices.Range(0, len(wanted)), make([]bool, len(wanted))
	var keys []string
	var short sheet.Tally
	err := textfile.EachChunk(text, func(chunk textfile.Chunk) error {
		row := sheet.Record{Line: chunk.FirstLine - 1, Cells: make([]string, len(wanted))}
		for line := range bytes.Lines(chunk.Text) {
			var object map[string]json.RawMessage
			row.Line++
			if len(bytes.TrimSpace(line)) == 0 {
				continue
			}
			if !textfile.Valid(line) {
				return fmt.Errorf("line %d: %w", row.Line, textfile.ErrEncoding)
			}
			if err := json.Unmarshal(withoutNaN(line), &object); err != nil {
				return fmt.Errorf("line %d is not one JSON object (%w); save the file as JSON Lines, with an object a line",
					row.Line, err)
			}
			if keys == nil {
				keys = slices.Sorted(maps.Keys(object))
			}
			for i, name := range wanted {
				value, has := lookUp(object, strings.TrimSpace(name))
				row.Cells[i], found[i] = jsonText(value), found[i] || has
				if !has {
					short.Add(row.Line, 1)
				}
			}
			if at := slices.Index(found, false); at >= 0 && (row.Line > 1000 || at == len(wanted)-1 && r.options.IDColumn != "") {
				return noKey(wanted[at], keys)
			}
			if err := r.addRow(ctx, row, places); err != nil {
				return fmt.Errorf("line %d: %w", row.Line, err)
			}
		}
		return nil
	})
	if at := slices.Index(found, false); at >= 0 && err == nil {
		return noKey(wanted[at], keys)
	}
	if short.Lines > 0 {
		r.note("%s: a text's key is missing in %s", r.names[len(r.names)-1], short)
	}
	return err
}

var stringOrNaN = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)

// withoutNaN puts null for the NaN and Infinity that Python writes, and that JSON lacks.
func withoutNaN(line []byte) []byte {
	if !bytes.Contains(line, []byte("NaN")) && !bytes.Contains(line, []byte("Infinity")) {
		return line
	}
	return stringOrNaN.ReplaceAllFunc(line, func(found []byte) []byte {
		if found[0] == '"' {
			return found
		}
		return []byte("null")
	})
}

func noKey(name string, keys []string) error {
	return fault.Settingf("there is no key %q; the first object has %.40q", name, keys)
}

// lookUp finds a key in any letter case, or follows a path such as meta.id.
func lookUp(object map[string]json.RawMessage, name string) (json.RawMessage, bool) {
	if value, found := object[name]; found {
		return value, true
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if strings.EqualFold(key, name) {
			return object[key], true
		}
	}
	var inner map[string]json.RawMessage
	if outer, rest, nested := strings.Cut(name, "."); nested && json.Unmarshal(object[outer], &inner) == nil {
		return lookUp(inner, rest)
	}
	return nil, false
}

// jsonText returns a string, the strings of a list, or a number as it is written.
func jsonText(value json.RawMessage) string {
	var one string
	var several []string
	switch {
	case json.Unmarshal(value, &one) == nil:
		return strings.ReplaceAll(one, "\x00", " ")
	case json.Unmarshal(value, &several) == nil:
		return strings.Join(several, "\n")
	}
	return string(value)
}
