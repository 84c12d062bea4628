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

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/plumbing/team"
	"github.com/lowrank-go/lowrank/internal/plumbing/team/mpi"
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

	processes, finalize := mpi.Join()
	defer finalize() // after the last word, since a launcher kills all processes once one has failed
	a := &app{team: processes}
	memory.OnExhausted = func(err error) {
		a.fail(err)
		os.Exit(1)
	}
	root := a.root()
	if !a.team.Leads() {
		root.SetOut(io.Discard)
	}
	command, err := root, a.checkSameCall()
	if err == nil {
		command, err = root.ExecuteContextC(team.With(ctx, a.team))
	}
	a.clearBar()
	if err = a.team.Leave(err); err == nil {
		return 0
	}
	_, wrongCall := errors.AsType[usageError](err)
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	if a.team.Leads() {
		a.fail(err)
	}
	if a.started && !wrongCall {
		return 1
	}
	if a.team.Leads() {
		fmt.Fprintf(os.Stderr, "See '%s --help'.\n", command.CommandPath())
	}
	return 2
}

// fail prints an error, which may have several lines and quote users' text.
func (a *app) fail(err error) {
	a.clearBar()
	lines := strings.Split("lowrank: "+inFlags(err.Error()), "\n")
	for _, line := range lines {
		fmt.Fprintln(os.Stderr, label.Printable(line))
	}
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "lowrank",
		Short: "Autoencoders that reach the truncated SVD, and uses for their factors",
		Long: `lowrank trains a three-layer autoencoder on a matrix in mini-batches, shows that it
reaches the truncated SVD, and puts the factors to work.

INPUT is a matrix file with a sample in each row, - for standard input, or one of
the built-in matrices of Chinese words, jieba and jieba-small. compare, train and
inspect also take several files, or a folder, and stack their rows.`,
		Example: `  lowrank compare
  lowrank recommend ratings.csv --output top.csv
  lowrank embed texts/ --output words.vec && lowrank similar words.vec river`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	globalFlags.add(root.PersistentFlags(), func(flags *pflag.FlagSet) {
		flags.BoolVar(&a.json, "json", false, "print the result as one JSON object")
		flags.BoolVarP(&a.quiet, "quiet", "q", false, "print no progress and no notices")
		flags.Uint64Var(&a.seed, "seed", 1, "seed of all random choices")
		flags.Var(atLeast(1, &a.threads), "threads", "number of threads (default all cores)")
	})
	setUpHelp(root)
	addCommands(root, "The autoencoder and the SVD:", a.compare(), a.train(), a.inspect(), a.encode(), a.export())
	addCommands(root, "The factors at work:", a.recommend(), a.predict(), a.derive(), a.cocluster())
	addCommands(root, "Text and word vectors:", a.count(), a.embed(), a.similar(), a.score())
	return root
}

// command completes c with its work, which runs only once the call has been parsed.
func (a *app) command(c *cobra.Command, work func(ctx context.Context, arguments []string) error) *cobra.Command {
	c.Flags().SortFlags = false
	c.RunE = func(c *cobra.Command, arguments []string) error {
		a.started, a.flags = true, c.Flags()
		if a.threads > 0 {
			runtime.GOMAXPROCS(min(a.threads, maxThreads))
		}
		if err := a.joinIn(c); err != nil {
			return err
		}
		return work(c.Context(), arguments)
	}
	return c
}

const maxThreads = 1024

// operands checks the number of arguments, and names them in its message. A negative most means no limit.
func operands(least, most int) cobra.PositionalArgs {
	return func(c *cobra.Command, arguments []string) error {
		if len(arguments) < least || most >= 0 && len(arguments) > most {
			return fmt.Errorf("wrong number of arguments (%d); the call is: lowrank %s", len(arguments), c.Use)
		}
		return nil
	}
}
