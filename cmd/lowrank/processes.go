package main

import (
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/internal/processes/mpi"
)

// spreading are the commands that run on several processes.
var spreading = []string{"compare", "train", "inspect"}

func (a *app) checkSameCall() error {
	calls, err := processes.Gather(a.processes, append([]string{version()}, os.Args[1:]...))
	if other := slices.IndexFunc(calls, func(call []string) bool { return !slices.Equal(call, calls[0]) }); other > 0 {
		return fmt.Errorf("process 1 and process %d differ in their arguments or their version of lowrank; all need the same",
			other+1)
	}
	return err
}

// joinIn leaves the talking to the first process, and refuses a command that is for one alone.
func (a *app) joinIn(c *cobra.Command) error {
	a.quiet = a.quiet || !a.processes.Leads()
	if !slices.Contains(spreading, c.Name()) && a.processes != nil {
		return usagef("%s does not run on several processes; start it without a launcher", c.Name())
	}
	if index, several := mpi.Launched(); several && index == 0 && a.processes == nil {
		a.notice("the launcher's processes are not joined, so each does all the work alone; " +
			"that needs a build with -tags mpi, and Open MPI's mpirun or srun --mpi=pmix")
	}
	return nil
}

// ownRows returns this process's part of a matrix that every process has whole.
func (a *app) ownRows(m *data.Matrix) (*data.Matrix, error) {
	if a.processes == nil {
		return m, nil
	}
	rows, _ := m.Dims()
	start := func(index int) int { return (rows*index + a.processes.Size() - 1) / a.processes.Size() }
	processes.Give(m, a.processes)
	return m.SelectRows(indices.Range(start(a.processes.Index()), start(a.processes.Index()+1)))
}

// describeProcesses says how the work is spread, which shows a process that was bound to one core or got few rows.
func (a *app) describeProcesses(f *facts, m *data.Matrix) error {
	if a.processes == nil {
		return nil
	}
	threads, err := processes.Gather(a.processes, runtime.GOMAXPROCS(0))
	if err != nil {
		return err
	}
	entries, err := processes.Gather(a.processes, m.NonZeros())
	if err != nil {
		return err
	}
	span := func(counts []int) string {
		if slices.Min(counts) == slices.Max(counts) {
			return grouped(counts[0])
		}
		return grouped(slices.Min(counts)) + " to " + grouped(slices.Max(counts))
	}
	f.add("processes", "%d; threads in each %s, entries in each %s", a.processes.Size(), span(threads), span(entries))
	return nil
}
