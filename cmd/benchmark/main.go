// Command benchmark prints the table of docs/performance.md: the time to an excess error of 1e-6 for
// the autoencoder, for the SVD method and, where Python has it, for SciPy.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"slices"

	"github.com/spf13/pflag"
)

type options struct {
	repeats int
	scale   float64
	python  string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	if err != nil && !errors.Is(err, pflag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "benchmark:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, arguments []string, out, notices io.Writer) error {
	var o options
	flags := pflag.NewFlagSet("benchmark", pflag.ContinueOnError)
	flags.IntVar(&o.repeats, "repeats", 3, "runs of each side, of which the median counts")
	flags.Float64Var(&o.scale, "scale", 1, "share of the generated matrices' rows, columns and ranks")
	flags.StringVar(&o.python, "python", "python3", "the Python that has SciPy; empty for no peer")
	flags.Usage = func() {
		_, _ = fmt.Fprintf(notices, "benchmark [FILE:RANK[:center] ...]\nWithout files it makes its own matrices.\n\n%s", flags.FlagUsages())
	}
	if err := flags.Parse(arguments); err != nil {
		return err
	}
	if o.repeats < 1 || !(o.scale >= 0.01 && o.scale <= 4) {
		return errors.New("--repeats must be at least 1, and --scale from 0.01 to 4")
	}
	jobs, err := jobsFor(flags.Args(), o.scale)
	if err != nil {
		return err
	}
	if o.python != "" {
		if err := checkPeer(ctx, o.python); err != nil {
			_, _ = fmt.Fprintf(notices, "no peer's column: %v\n", err)
			o.python = ""
		}
	}
	if _, err := fmt.Fprintf(out, "%s/%s, %d threads\n\n%s", runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), heading); err != nil {
		return err
	}
	for _, j := range jobs {
		r, err := j.measure(ctx, o)
		if err != nil {
			return fmt.Errorf("%s: %w", j.name, err)
		}
		if _, err := fmt.Fprintln(out, r); err != nil {
			return err
		}
	}
	return nil
}

func median(seconds []float64) float64 {
	sorted := slices.Sorted(slices.Values(seconds))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
