package memory

import (
	"errors"
	"math"
	"strings"
	"testing"
)

func TestTheNeedInARefusalIsEnough(t *testing.T) {
	labels := []string{strings.Repeat("x", 50<<20)}
	err := NewBudget(128<<20, 1000, 1000, labels).Check("the job", 10<<20)
	short, refused := errors.AsType[*Shortage](err)
	if !refused || short.Bound != ByLimit || !strings.Contains(err.Error(), "the job needs Options.MemoryLimit=145MiB") {
		t.Fatalf("got %v", err)
	}
	if err := errors.Join(NewBudget(int64(math.Ceil(short.Need)), 1000, 1000, labels).Check("the job", 10<<20),
		NewBudget(128<<20, 1000, 1000).Check("the job without labels", 10<<20)); err != nil {
		t.Fatal(err)
	}
}

func TestAContainersLimitCounts(t *testing.T) {
	defer func(old func() (float64, Bound)) { capacity = old }(capacity)
	capacity = func() (float64, Bound) { return 200 << 20, ByContainer }
	if err := Check("the job", 100<<20); err != nil {
		t.Fatal(err)
	}
	growth, held := Watch(), Make[byte](120<<20)
	for _, err := range []error{Check("the job", 100<<20), growth.Check()} {
		if err == nil || !strings.Contains(err.Error(), "this container leaves") {
			t.Errorf("beside %d bytes, got %v", len(held), err)
		}
	}
	held[0] = 1
}

func TestProcessesShareTheMachine(t *testing.T) {
	defer func(old func() (float64, Bound)) { capacity, Processes = old, 1 }(capacity)
	capacity = func() (float64, Bound) { return 4 << 30, ByMachine }
	for processes, fits := range map[int]bool{1: true, 4: false} {
		Processes = processes
		if err := Check("the job", 2<<30); (err == nil) != fits {
			t.Errorf("with %d processes: %v", processes, err)
		}
	}
}
