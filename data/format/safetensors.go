package format

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/safetensors"
)

// A safetensors file has the length of its header, the header in JSON, and the tensors' bytes.
type tensorHeader struct {
	Type    string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
	Format  string   `json:"format"` // of the metadata, which stand among the tensors
}

const metadataKey = "__metadata__"

var tensorTypes = map[string]string{
	"F64": "f8", "F32": "f4", "F16": "f2", "BF16": "g2", "BOOL": "b1",
	"I8": "i1", "I16": "i2", "I32": "i4", "I64": "i8", "U8": "u1", "U16": "u2", "U32": "u4", "U64": "u8",
}

// decodeBrain reads bfloat16, which is the upper half of a float32.
func decodeBrain(a *array) error {
	err := decode[uint16](a)
	for i, bits := range a.chunk {
		a.chunk[i] = float64(math.Float32frombits(uint32(bits) << 16))
	}
	return err
}

// safetensors streams one tensor.
func (p *parser) safetensors(r *bufio.Reader) error {
	p.info.Format, p.info.hasArrays = Safetensors, true
	var tensors map[string]tensorHeader
	length, possible := safetensors.HeaderLength(r)
	if !possible {
		return errors.New("this is not a safetensors file")
	}
	header := io.LimitReader(r, length)
	if err := json.NewDecoder(header).Decode(&tensors); err != nil {
		return fmt.Errorf("the safetensors header is damaged: %w", err)
	}
	name, err := p.chooseTensor(tensors)
	if err != nil {
		return err
	}
	t := tensors[name]
	a := &array{r: r, shape: t.Shape, dtype: tensorTypes[t.Type]}
	if a.dtype == "" {
		return fmt.Errorf("the tensor %s holds %s; save it as float32, float16 or bfloat16", quote(name), quote(t.Type))
	}
	size, _ := strconv.Atoi(a.dtype[1:])
	if a.count() != nil || t.Offsets[0] < 0 || t.Offsets[1]-t.Offsets[0] != int64(a.left*size) {
		return fmt.Errorf("the header is damaged: the shape of %s does not fit its bytes", quote(name))
	}
	if p.uncompressed && t.Offsets[1] > p.fileBytes-8-length {
		return fmt.Errorf("the header claims %d bytes, and the file has %d; it is truncated or damaged", t.Offsets[1], p.fileBytes)
	}
	_, err = io.Copy(io.Discard, header)
	if _, failed := io.CopyN(io.Discard, r, t.Offsets[0]); err != nil || failed != nil {
		return io.ErrUnexpectedEOF
	}
	return p.dense(a)
}

func (p *parser) chooseTensor(tensors map[string]tensorHeader) (string, error) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(tensors)), func(name string) bool { return len(tensors[name].Shape) < 2 })
	listed := fmt.Sprintf("%.60q", names[:min(len(names), 12)])
	switch {
	case slices.Contains(names, p.Array):
		return p.Array, nil
	case p.Array != "":
		return "", fault.Settingf("there is no matrix %s; the file has %s", quote(p.Array), listed)
	case strings.HasPrefix(tensors[metadataKey].Format, "lowrank-"):
		return "", errors.New("this is a saved model, not a matrix")
	case len(names) == 0:
		return "", errors.New("no tensor has two dimensions")
	case len(names) > 1:
		return "", fault.Errorf(ErrAmbiguous, "the file has %d matrices, such as %s; choose one with Options.Array", len(names), listed)
	}
	return names[0], nil
}
