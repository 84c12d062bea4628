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

	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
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
	"f8": decode[float64], "f4": decode[float32], "f2": decodeHalf, "g2": decodeBrain, "b1": decode[uint8],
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

// dense reads rows x columns, or three dimensions as Flatten says, with any last dimension of one.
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
	if p.flattened = len(shape) == 3; p.flattened {
		width = shape[2]
	}
	byRows := p.flattened && p.Flatten == AsRows
	if p.flattened && !byRows && !p.Transpose {
		p.info.Picture = [2]int{height, width}
	}
	if height > math.MaxInt32 || width > math.MaxInt32 {
		return fmt.Errorf("the header claims the impossible shape %v", a.shape)
	}
	rows, columns, inner := shape[0], height*width, height*width
	if a.fortran {
		inner = rows
	}
	add := p.add // which takes a row of A, and a column of B·C
	if byRows {
		rows, columns = rows*height, width
		add = func(i, j int, value float64) { p.add(i*height+j/width, j%width, value) }
	}
	if err := p.claim(rows, columns, float64(a.left)); err != nil {
		return err
	}
	mayBeRows := p.Flatten == "" && p.flattened && min(shape[0], height, width) > 1
	for major, minor := 0, 0; a.left > 0; {
		if err := a.fill(); err != nil {
			return err
		}
		if mayBeRows && slices.ContainsFunc(a.chunk, func(value float64) bool { return value < 0 }) {
			return fault.Errorf(ErrAmbiguous, "the array is %d x %d x %d, and has negative cells, as pictures do not; Options.Flatten=rows makes "+
				"%d rows of %d, and Options.Flatten=pictures %d of %d", rows, height, width, rows*height, width, rows, columns)
		}
		for _, value := range a.chunk {
			if stored := value != 0 || p.Partial; stored && a.fortran {
				add(minor, major%height*width+major/height, value)
			} else if stored {
				add(major, minor, value)
			}
			minor++
			if minor == inner {
				major, minor = major+1, 0
			}
		}
	}
	return nil
}
