// Command lowrank trains autoencoders that reach the truncated SVD, and puts their factors to work.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/internal/processes/mpi"
)

// ballastBytes of heap, never touched and so never resident, keep the eager collector from running
// all the time on a small matrix.
const ballastBytes = 64 << 20

func main() {
	// The heap is a few large arrays without pointers, so collecting often costs little and keeps the peak low.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(10)
	}
	ballast := make([]byte, ballastBytes)
	// Memory that is advised to use huge pages and then freed spares the small arrays their page faults.
	runtime.KeepAlive(memory.Make[byte](ballastBytes / 4))
	runtime.GC()
	code := run()
	runtime.KeepAlive(ballast)
	os.Exit(code)
}

// usageError is a wrong call, as opposed to a failure of the work.
type usageError struct{ error }

func usagef(format string, arguments ...any) error {
	return usageError{fmt.Errorf(format, arguments...)}
}

func usage(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

// run returns the exit status.
func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C kills at once

	signal.Ignore(syscall.SIGPIPE) // a closed pipe must not end work whose result goes to a file

	wording.Respell = inFlags
	joined, finalize := mpi.Join()
	defer finalize() // after the last word, since a launcher kills all processes once one has failed
	a := &app{processes: joined}
	memory.OnExhausted = func(err error) {
		a.fail(err)
		os.Exit(1)
	}
	root := a.root()
	if !a.processes.Leads() {
		root.SetOut(io.Discard)
	}
	command, err := root, a.checkSameCall()
	if err == nil {
		command, err = root.ExecuteContextC(processes.With(ctx, a.processes))
	}
	a.clearBar()
	if err = a.processes.Leave(err); err == nil || a.piped && closedPipe(err) {
		return 0
	}
	_, wrongCall := errors.AsType[usageError](err)
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	if a.processes.Leads() {
		a.fail(err)
	}
	if a.started && !wrongCall {
		return 1
	}
	if a.processes.Leads() {
		fmt.Fprintf(os.Stderr, "See '%s --help'.\n", command.CommandPath())
	}
	return 2
}

// fail prints an error, which may have several lines and quote users' text.
func (a *app) fail(err error) {
	a.clearBar()
	lines := strings.Split("lowrank: "+err.Error(), "\n")
	for _, line := range lines {
		fmt.Fprintln(os.Stderr, label.Printable(line))
	}
}
