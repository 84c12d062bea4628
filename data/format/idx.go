package format

import (
	"bufio"
	"encoding/binary"
	"errors"
)

// An IDX file has two zero bytes, its type, its number of dimensions, their sizes, and then its numbers, all big-endian.
var idxTypes = map[byte]string{0x08: "u1", 0x09: "i1", 0x0b: "i2", 0x0c: "i4", 0x0d: "f4", 0x0e: "f8"}

func looksLikeIDX(head []byte) bool {
	return len(head) >= 8 && head[0] == 0 && head[1] == 0 && idxTypes[head[2]] != "" && head[3] >= 1 && head[3] <= 4
}

func (p *parser) idx(r *bufio.Reader) error {
	head, _ := r.Peek(8) // a shorter file is no IDX
	if !looksLikeIDX(head) {
		return errors.New("this is not an IDX file")
	}
	a, words := &array{r: r, dtype: idxTypes[head[2]], swap: true}, make([]uint32, 1+head[3])
	if err := binary.Read(r, binary.BigEndian, words); err != nil {
		return err
	}
	if len(words) == 2 && !p.listOnly {
		return errors.New("this IDX file is a list, such as MNIST's labels; name the file of its images")
	}
	for _, size := range words[1:] {
		a.shape = append(a.shape, int(size))
	}
	if err := a.count(); err != nil {
		return err
	}
	return p.dense(a)
}
