// Package processes lets several processes work on one matrix, each on rows of its own. All that passes
// between them goes through one operation, a sum.
//
// Every function here is collective: all processes must make the same calls in the same order. So
// whatever decides a process's course has to come from a sum, and never from its own rows, clock or
// machine. A nil *Communicator is a process alone, for which they do nothing.
package processes

import (
	"bytes"
	"encoding/gob"
	"unsafe"

	"github.com/lowrank-go/lowrank/internal/plumbing/raw"
)

// Adder replaces numbers by their sums over all processes, with the same bits in each. They are
// uint8, float32 or float64, as their width in bytes says.
type Adder func(numbers []byte, width int)

// Number is what an Adder adds.
type Number interface{ uint8 | float32 | float64 }

// Communicator is one process's view of all. It is for one goroutine.
type Communicator struct {
	index, size int
	add         Adder
	ended       error // why there can be no more sums
}

// New returns process number index, from 0, of that many.
func New(index, size int, add Adder) *Communicator {
	if size == 1 {
		return nil
	}
	return &Communicator{index: index, size: size, add: add}
}

// Index counts from 0.
func (t *Communicator) Index() int {
	if t == nil {
		return 0
	}
	return t.index
}

// Size is the number of processes.
func (t *Communicator) Size() int {
	if t == nil {
		return 1
	}
	return t.size
}

// Leads reports whether this is the process that prints and saves.
func (t *Communicator) Leads() bool { return t.Index() == 0 }

// Sum replaces each number by its sum over the processes. If one of them has left with an error, it returns that.
func Sum[T Number](t *Communicator, lists ...[]T) error {
	if t == nil {
		return nil
	}
	width, total := int(unsafe.Sizeof(T(0))), 0
	for _, list := range lists {
		total += len(list) * width
	}
	if err := t.meet(total, nil); err != nil {
		return err
	}
	for _, list := range lists {
		if len(list) > 0 {
			t.add(raw.Bytes(list), width)
		}
	}
	return nil
}

// Add is Sum for single numbers.
func (t *Communicator) Add(numbers ...*float64) error {
	list := make([]float64, len(numbers))
	for i, number := range numbers {
		list[i] = *number
	}
	err := Sum(t, list)
	for i, number := range numbers {
		*number = list[i]
	}
	return err
}

// Count returns the sum of n over all processes, and over those before this one.
func (t *Communicator) Count(n int) (total, before int, err error) {
	counts := make([]float64, t.Size())
	counts[t.Index()] = float64(n)
	err = Sum(t, counts)
	for i, count := range counts {
		total += int(count)
		if i < t.Index() {
			before = total
		}
	}
	return total, before, err
}

// Any reports whether the condition holds in any process.
func (t *Communicator) Any(condition bool) (bool, error) {
	n := 0
	if condition {
		n = 1
	}
	n, _, err := t.Count(n)
	return n > 0, err
}

// Gather returns every process's value, in their order. V is a type that package gob takes.
func Gather[V any](t *Communicator, own V) ([]V, error) {
	if t == nil {
		return []V{own}, nil
	}
	if err := t.meet(gathering, nil); err != nil {
		return nil, err
	}
	return exchange(t, own), nil
}

// exchange is a sum in which each process has zeros in all places but its own.
func exchange[V any](t *Communicator, own V) []V {
	var encoded bytes.Buffer
	must(gob.NewEncoder(&encoded).Encode(own))
	starts := []int{0}
	for i, length := range t.fromEach(encoded.Len()) {
		starts = append(starts, starts[i]+length)
	}
	all, values := make([]byte, starts[t.size]), make([]V, t.size)
	copy(all[starts[t.index]:], encoded.Bytes())
	t.add(all, 1)
	for i := range values {
		must(gob.NewDecoder(bytes.NewReader(all[starts[i]:starts[i+1]])).Decode(&values[i]))
	}
	return values
}

func (t *Communicator) fromEach(own int) []int {
	places, numbers := make([]float64, t.size), make([]int, t.size)
	places[t.index] = float64(own)
	t.add(raw.Bytes(places), 8)
	for i, number := range places {
		numbers[i] = int(number)
	}
	return numbers
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
