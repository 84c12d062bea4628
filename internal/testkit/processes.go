package testkit

import (
	"slices"
	"sync"

	"github.com/lowrank-go/lowrank/internal/plumbing/raw"
	"github.com/lowrank-go/lowrank/internal/processes"
)

// Processes runs work in that many goroutines, as the processes of a job, and returns how each ends.
func Processes(size int, work func(t *processes.Communicator) error) []error {
	parts, sums, outcomes := make([]chan []byte, size), make(chan []byte), make([]error, size)
	for i := range parts {
		parts[i] = make(chan []byte)
	}
	var all sync.WaitGroup
	for index := range size {
		t := processes.New(index, size, func(numbers []byte, width int) {
			if index > 0 {
				parts[index] <- numbers
				copy(numbers, <-sums)
				return
			}
			for _, part := range parts[1:] {
				addBytes(numbers, <-part, width)
			}
			for range size - 1 {
				sums <- slices.Clone(numbers)
			}
		})
		all.Go(func() { outcomes[index] = t.Leave(work(t)) })
	}
	all.Wait()
	return outcomes
}

func addBytes(total, part []byte, width int) {
	switch {
	case len(part) != len(total):
		panic("the processes add lists of different lengths")
	case width == 1:
		add(total, part)
	case width == 4:
		add(raw.Numbers[float32](total), raw.Numbers[float32](part))
	default:
		add(raw.Numbers[float64](total), raw.Numbers[float64](part))
	}
}

func add[T processes.Number](total, part []T) {
	for i, v := range part {
		total[i] += v
	}
}
