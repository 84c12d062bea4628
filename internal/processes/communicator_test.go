package processes_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/processes"
	. "github.com/lowrank-go/lowrank/internal/testkit"
)

func TestEveryProcessGetsTheSumsAndTheLists(t *testing.T) {
	for size := 1; size <= 4; size++ {
		OK(t, errors.Join(Processes(size, func(p *processes.Communicator) error {
			singles, double := []float32{1, float32(p.Index())}, 0.5
			total, before, err := p.Count(10)
			words, failed := processes.Gather(p, slices.Repeat([]string{"字"}, p.Index()))
			if err := errors.Join(err, failed, processes.Sum(p, singles, nil), p.Add(&double)); err != nil {
				return err
			}
			got := fmt.Sprint(singles, double, total, before, len(words), words[size-1])
			if want := fmt.Sprint([]int{size, size * (size - 1) / 2}, float64(size)/2, 10*size, 10*p.Index(), size, slices.Repeat([]string{"字"}, size-1)); got != want {
				return fmt.Errorf("got %s, want %s", got, want)
			}
			return nil
		})...))
	}
}

func TestOneFailureEndsAllWithItsMessage(t *testing.T) {
	for name, wait := range map[string]func(p *processes.Communicator) error{
		"in a sum":     func(p *processes.Communicator) error { return processes.Sum(p, make([]float64, 5)) },
		"having ended": func(*processes.Communicator) error { return nil },
		"in a long job": func(p *processes.Communicator) error {
			return p.While(t.Context(), func() error { <-t.Context().Done(); return nil })
		},
		"ignoring it": func(p *processes.Communicator) error {
			_, _ = processes.Gather(p, 1)
			_, _ = p.Any(true)
			return nil
		},
	} {
		for i, err := range Processes(3, func(p *processes.Communicator) error {
			if p.Index() == 1 {
				return errors.New("the disk is full")
			}
			return wait(p)
		}) {
			if err == nil || err.Error() != "process 2 of 3: the disk is full" {
				t.Errorf("%s, process %d ends with %v", name, i+1, err)
			}
		}
	}
}

func TestProcessesThatFallOutOfStepAreStopped(t *testing.T) {
	for _, err := range Processes(3, func(p *processes.Communicator) error { return processes.Sum(p, make([]float32, 1+p.Index()/2)) }) {
		Fails(t, err, "out of step")
	}
}

func TestAgreedErrorsKeepTheirKindAndLetAllGoOn(t *testing.T) {
	OK(t, errors.Join(Processes(3, func(p *processes.Communicator) error {
		var short, cancelled error
		if !p.Leads() {
			short, cancelled = &memory.Shortage{Need: float64(p.Index())}, context.Canceled
		}
		if s, ok := errors.AsType[*memory.Shortage](p.Agree(short)); !ok || s.Need != 2 {
			return fmt.Errorf("the shortage is not the greatest: %w", s)
		}
		if err := p.Agree(cancelled); !errors.Is(err, context.Canceled) {
			return fmt.Errorf("an interruption became %w", err)
		}
		return p.Agree(nil)
	})...))
}

func TestAStateIsSavedByAllOrNone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state")
	save := func(text string, failing int) error {
		return Processes(3, func(p *processes.Communicator) error {
			return p.Save(path, func(path string) error {
				if p.Index() == failing {
					return errors.New("no room")
				}
				return os.WriteFile(path, []byte(text), 0o600)
			})
		})[0]
	}
	load := func() (string, error) {
		texts := make([]string, 3)
		err := Processes(3, func(p *processes.Communicator) error {
			return p.Load(path, func(path string) (string, error) {
				text, err := os.ReadFile(path)
				texts[p.Index()] = string(text)
				return string(text), err
			})
		})[0]
		return strings.Join(texts, ""), err
	}
	requires := func(want string) {
		t.Helper()
		if got := Must(load()); got != want {
			t.Fatalf("the processes load %s, want %s", got, want)
		}
	}
	OK(t, save("a", -1))
	Fails(t, save("b", 1), "process 2 of 3: no room")
	requires("aaa")

	// As if they were killed when all had written, and only the leader had renamed.
	OK(t, errors.Join(os.WriteFile(path+".2.new", []byte("b"), 0o600), os.Rename(path+".new", path)))
	requires("bbb")
	Fails(t, save("c", 0), "no room")
	requires("bbb")

	OK(t, os.WriteFile(path+".3", []byte("a"), 0o600))
	_, err := load()
	Fails(t, err, "process 3 of 3", "another moment")
	OK(t, errors.Join(Processes(3, func(p *processes.Communicator) error { return p.Remove(path) })...))
	if left := Must(filepath.Glob(path + "*")); left != nil {
		t.Fatalf("%q are left", left)
	}
}
