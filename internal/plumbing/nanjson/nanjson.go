// Package nanjson is encoding/json with null for NaN, which stands for a figure that rounding hides.
package nanjson

import (
	"errors"
	"math"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

var options = json.JoinOptions(jsonv1.DefaultOptionsV1(),
	json.WithMarshalers(json.MarshalToFunc(func(e *jsontext.Encoder, x float64) error {
		if !math.IsNaN(x) {
			return errors.ErrUnsupported // as usual
		}
		return e.WriteToken(jsontext.Null)
	})),
	json.WithUnmarshalers(json.UnmarshalFromFunc(func(d *jsontext.Decoder, x *float64) error {
		if d.PeekKind() != 'n' {
			return errors.ErrUnsupported
		}
		*x = math.NaN()
		return d.SkipValue()
	})))

// Marshal returns the JSON of a value.
func Marshal[V any](value V) ([]byte, error) { return json.Marshal(value, options) }

// Unmarshal fills a value from JSON.
func Unmarshal[V any](text []byte, value *V) error { return json.Unmarshal(text, value, options) }

// Field returns the text of the value at a path of keys, joined by dots, or nothing for one that is absent or null.
// A list of numbers is joined by x, as the widths of layers are in their flag.
func Field(object []byte, path string) (text string, isString bool) {
	for key := range strings.SplitSeq(path, ".") {
		var fields map[string]jsontext.Value
		if Unmarshal(object, &fields) != nil {
			return "", false
		}
		object = fields[key]
	}
	if Unmarshal(object, &text) == nil {
		return text, true
	}
	return strings.NewReplacer("[", "", "]", "", ",", "x").Replace(string(object)), false
}
