package processes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
)

// What a process says that it has come for, if not for a sum of so many bytes.
const (
	gathering = -1 - iota
	finished
	failed
)

var (
	errOutOfStep = errors.New("the processes have fallen out of step; all must be one build of lowrank, on one kind of CPU")
	errLeft      = errors.New("the processes have finished")
)

// meet comes before every exchange. A process that fails comes to the next meeting too, whatever
// the others are there for, so that none waits for it in vain.
func (t *Communicator) meet(purpose int, own error) error {
	if t.ended != nil {
		return t.ended
	}
	switch purposes := t.fromEach(purpose); {
	case slices.Contains(purposes, failed):
		t.ended = t.firstFault(own)
	case slices.Min(purposes) != slices.Max(purposes):
		t.ended = errOutOfStep
	}
	return t.ended
}

// Leave is a process's last call, with the outcome of its work. It returns that of all.
func (t *Communicator) Leave(outcome error) error {
	if t == nil {
		return outcome
	}
	purpose := finished
	if outcome != nil {
		purpose = failed
	}
	if t.ended != nil { // the outcome already tells of that, with its context
		return cmp.Or(outcome, t.ended)
	}
	err := t.meet(purpose, outcome)
	t.ended = cmp.Or(err, errLeft)
	return err
}

// Agree returns an error in all processes if any has one. Unlike after Leave, they can go on.
func (t *Communicator) Agree(own error) error {
	if t == nil {
		return own
	}
	if some, err := t.Any(own != nil); err != nil || !some {
		return err
	}
	return t.firstFault(own)
}

// report is an error on its way to the other processes.
type report struct {
	Message   string
	Cancelled bool
	Shortage  *memory.Shortage
}

// firstFault returns the first process's error or, of shortages, the greatest. Those and interruptions keep
// their kind, since callers act on it.
func (t *Communicator) firstFault(own error) error {
	var mine report
	if own != nil {
		mine.Message, mine.Cancelled = own.Error(), errors.Is(own, context.Canceled)
		mine.Shortage, _ = errors.AsType[*memory.Shortage](own)
	}
	reports := exchange(t, mine)
	first := slices.IndexFunc(reports, func(r report) bool { return r.Message != "" })
	for i, r := range reports {
		if worst := reports[first].Shortage; worst != nil && r.Shortage != nil && r.Shortage.Need > worst.Need {
			first = i
		}
	}
	chosen := reports[first]
	switch {
	case first == 0 && t.Leads(), chosen.Cancelled && mine.Cancelled, !slices.ContainsFunc(reports, func(r report) bool { return r.Message != chosen.Message }):
		return own
	case chosen.Cancelled:
		return context.Canceled
	}
	return &fault{chosen, first, t.size}
}

// fault is the error of some processes but not all.
type fault struct {
	report
	index, size int
}

func (f *fault) Error() string {
	return fmt.Sprintf("process %d of %d: %s", f.index+1, f.size, f.Message)
}

func (f *fault) Unwrap() error {
	if f.Shortage == nil {
		return nil
	}
	return f.Shortage
}

// While runs long work that has no sums, and returns once it is done in all processes, or has
// failed in one. Work that is left behind must touch nothing that the caller goes on to use.
func (t *Communicator) While(ctx context.Context, work func() error) error {
	const look = 20 * time.Millisecond
	done, busy := make(chan error, 1), true
	go func() { done <- work() }()
	for {
		var err error
		select {
		case err = <-done:
			busy = false
		case <-ctx.Done():
			err = ctx.Err()
		case <-time.After(look):
		}
		if err := t.Agree(err); err != nil {
			return err
		}
		if some, err := t.Any(busy); err != nil || !some {
			return err
		}
	}
}
