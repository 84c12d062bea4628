package format

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/x448/float16"

	"github.com/lowrank-go/lowrank/internal/plumbing/raw"
)

const arrayChunk = 1 << 13

// array streams the elements of one .npy file.
type array struct {
	r       *bufio.Reader
	shape   []int
	fortran bool
	dtype   string // such as "f8", without the byte order
	swap    bool
	left    int // elements not yet decoded
	chunk   []float64
	buffer  []float64
}

// count sets the number of elements from the shape.
func (a *array) count() error {
	a.left = 1
	for _, n := range a.shape {
		if n < 0 || n > 0 && a.left > math.MaxInt/16/n {
			return fmt.Errorf("the header claims the impossible shape %v", a.shape)
		}
		a.left *= n
	}
	return nil
}

// next returns the next element.
func (a *array) next() (float64, error) {
	if len(a.chunk) == 0 {
		if err := a.fill(); err != nil {
			return 0, err
		}
	}
	value := a.chunk[0]
	a.chunk = a.chunk[1:]
	return value, nil
}

func (a *array) fill() error {
	if a.left == 0 {
		return errors.New("an array is shorter than the others say")
	}
	if a.buffer == nil {
		a.buffer = make([]float64, min(a.left, arrayChunk))
	}
	a.chunk = a.buffer[:min(a.left, len(a.buffer))]
	a.left -= len(a.chunk)
	decoder, known := decoders[a.dtype]
	switch {
	case strings.HasPrefix(a.dtype, "c"):
		return errors.New("complex matrices are not supported; save the real part or the magnitudes")
	case !known:
		return fmt.Errorf("the array holds %s, not plain numbers; save it with .astype(float)", quote(a.dtype))
	}
	return decoder(a)
}

var decoders = map[string]func(*array) error{
	"f8": decode[float64], "f4": decode[float32], "f2": decodeHalf, "b1": decode[uint8],
	"i1": decode[int8], "i2": decode[int16], "i4": decode[int32], "i8": decode[int64],
	"u1": decode[uint8], "u2": decode[uint16], "u4": decode[uint32], "u8": decode[uint64],
}

func decode[T float32 | float64 | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64](a *array) error {
	elements := make([]T, len(a.chunk))
	if _, err := io.ReadFull(a.r, raw.Bytes(elements)); err != nil {
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		return err
	}
	for i := range elements {
		if a.swap {
			slices.Reverse(raw.Bytes(elements[i : i+1]))
		}
		a.chunk[i] = float64(elements[i])
	}
	return nil
}

func decodeHalf(a *array) error {
	err := decode[uint16](a)
	for i, bits := range a.chunk {
		a.chunk[i] = float64(float16.Frombits(uint16(bits)).Float32())
	}
	return err
}

func (p *parser) npy(r *bufio.Reader) error {
	a, err := openArray(r)
	if err != nil {
		return err
	}
	return p.dense(a)
}

// dense reads rows x columns, or rows x height x width with any last dimension of one.
func (p *parser) dense(a *array) error {
	if a.dtype == "f4" {
		p.missing.addRounded()
	}
	shape := a.shape
	if len(shape) == 4 && shape[3] == 1 {
		shape = shape[:3]
	}
	if len(shape) == 1 && p.listOnly {
		shape = []int{shape[0], 1}
	}
	if len(shape) != 2 && len(shape) != 3 {
		return fmt.Errorf("the array has shape %v, and a matrix needs two dimensions, or three for pictures; "+
			"reshape it to rows x columns", a.shape)
	}
	height, width := shape[1], 1
	if len(shape) == 3 {
		width = shape[2]
		if !p.Transpose {
			p.info.Picture = [2]int{height, width}
		}
	}
	if height > math.MaxInt32 || width > math.MaxInt32 {
		return fmt.Errorf("the header claims the impossible shape %v", a.shape)
	}
	if err := p.claim(shape[0], height*width, float64(a.left)); err != nil {
		return err
	}
	inner := p.columns
	if a.fortran {
		inner = p.rows
	}
	for major, minor := 0, 0; a.left > 0; {
		if err := a.fill(); err != nil {
			return err
		}
		for _, value := range a.chunk {
			if stored := value != 0 || p.Partial; stored && a.fortran {
				p.add(minor, major%height*width+major/height, value)
			} else if stored {
				p.add(major, minor, value)
			}
			minor++
			if minor == inner {
				major, minor = major+1, 0
			}
		}
	}
	return nil
}
