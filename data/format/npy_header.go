package format

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// An .npy file starts with the magic, a version, a length, and a Python dictionary of three keys in any order.
const npyMagic = "\x93NUMPY"

var (
	descrKey     = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([^'"]*)['"]|\[)`)
	fortranKey   = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeKey     = regexp.MustCompile(`['"]shape['"]\s*:\s*\(((?:\s*\d+L?\s*,)*(?:\s*\d+L?)?)\s*\)`)
	errNPYHeader = errors.New("the .npy header is damaged")
)

func openArray(r *bufio.Reader) (*array, error) {
	const mostHeaderBytes = 1 << 20
	var start [12]byte
	if _, err := io.ReadFull(r, start[:10]); err != nil || string(start[:6]) != npyMagic {
		return nil, errors.New("this is not an .npy array, or it is truncated")
	}
	switch version := start[6]; version {
	case 1:
	case 2, 3: // the length has four bytes
		_, _ = io.ReadFull(r, start[10:]) // a short file fails below
	default:
		return nil, fmt.Errorf("the .npy version %d is unknown; the file is damaged, or needs a later release", version)
	}
	length := binary.LittleEndian.Uint32(start[8:])
	if length > mostHeaderBytes {
		return nil, errNPYHeader
	}
	header := make([]byte, length)
	if _, err := io.ReadFull(r, header); err != nil {
		return nil, io.ErrUnexpectedEOF
	}
	descr, fortran, shape := descrKey.FindSubmatch(header), fortranKey.FindSubmatch(header), shapeKey.FindSubmatch(header)
	if descr == nil || fortran == nil || shape == nil || !strings.HasSuffix(strings.TrimRight(string(header), " \n\x00"), "}") {
		return nil, errNPYHeader
	}
	a := &array{r: r, fortran: string(fortran[1]) == "True", swap: strings.HasPrefix(string(descr[1]), ">")}
	a.dtype = cmp.Or(strings.TrimLeft(string(descr[1]), "<>|="), "records")
	for _, digits := range strings.FieldsFunc(string(shape[1]), func(c rune) bool { return c < '0' || c > '9' }) {
		size, err := strconv.Atoi(digits)
		if err != nil {
			return nil, errNPYHeader
		}
		a.shape = append(a.shape, size)
	}
	return a, a.count()
}

// npyHeader is padded so that the elements start at a multiple of 64 bytes.
func npyHeader(dtype string, shape ...int) []byte {
	var sizes string
	for _, size := range shape {
		sizes += strconv.Itoa(size) + ", "
	}
	sizes = strings.TrimSuffix(sizes, " ")
	if len(shape) > 1 {
		sizes = strings.TrimSuffix(sizes, ",")
	}
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", dtype, sizes)
	text += strings.Repeat(" ", 63-(10+len(text))%64) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(text))), text...)
}
