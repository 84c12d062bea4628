package format

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	jsonStart = regexp.MustCompile(`^\s*((.*\n){0,3}\{\s*"[^"\n]*"\s*:|\[\s*[\[{]|\[\s*-?\d[^\]"]*(\]\s*\n\s*\[|\z))`)
	// allInOneList is JSON that has the records in a list, and not one after another.
	allInOneList = regexp.MustCompile(`^\s*\[\s*[\[{]`)
)

// jsonLines reads records that are each a list of numbers, or an object that holds one at any depth.
func (p *parser) jsonLines(sample []byte, text io.Reader) error {
	p.info.hasArrays = true
	decoder, e := json.NewDecoder(text), &embeddingReader{parser: p}
	inList := allInOneList.Match(sample)
	if inList {
		_, _ = decoder.Token() // the pattern has seen it
	}
	for decoder.More() {
		var value json.RawMessage
		err := decoder.Decode(&value)
		if err == nil {
			err = e.readRow(jsonFields("", value))
		}
		if err != nil {
			return fmt.Errorf("it was read as JSON; record %d: %w", p.rows+1, err)
		}
	}
	if inList {
		if _, err := decoder.Token(); err != nil {
			return io.ErrUnexpectedEOF
		}
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return fmt.Errorf("something else follows record %d", p.rows)
	}
	return nil
}

// jsonFields names what lies deeper by its path, as in "data.embedding". A list of one object stands for that object.
func jsonFields(name string, value json.RawMessage) (fields []field) {
	var object map[string]json.RawMessage
	var text string
	var objects []json.RawMessage
	switch inner := bytes.TrimSpace(value[1:]); {
	case value[0] == '{' && json.Unmarshal(value, &object) == nil && len(object) > 0:
		for _, key := range slices.Sorted(maps.Keys(object)) {
			fields = append(fields, jsonFields(strings.TrimPrefix(name+"."+key, "."), object[key])...)
		}
		return fields
	case value[0] == '[' && inner[0] == '{' && json.Unmarshal(value, &objects) == nil && len(objects) == 1:
		return jsonFields(name, objects[0])
	case value[0] == '"' && json.Unmarshal(value, &text) == nil:
		return []field{{name, text}}
	}
	return []field{{name, string(value)}}
}
