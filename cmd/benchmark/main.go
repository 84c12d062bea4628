// Command benchmark prints the table of docs/performance.md: the time to an excess error of 1e-6 for the autoencoder,
// for the SVD method and, where Python has it, for SciPy. With --networks it times gradient descent beside PyTorch.
// With --scaling it times all of those on more and more threads, and models what more cores could give.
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
	repeats                   int
	scale                     float64
	python                    string
	networks, scaling         bool
	pictures, counts, vectors string // files for the networks, in the place of generated matrices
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
	flags.StringVar(&o.python, "python", "python3", "the Python that has SciPy, or for --networks PyTorch; empty for no peer")
	flags.BoolVar(&o.networks, "networks", false, "time four networks under gradient descent instead")
	flags.BoolVar(&o.scaling, "scaling", false, "time all runs on 1, 2, 4 … threads instead, beside their ceilings on 8, 16 and 64 cores")
	flags.StringVar(&o.pictures, "pictures", "", "a `file` of pictures for the networks with layers")
	flags.StringVar(&o.counts, "counts", "", "a `file` of counts for the multinomial network")
	flags.StringVar(&o.vectors, "vectors", "", "a `file` of vectors for the sparse code")
	flags.Usage = func() {
		_, _ = fmt.Fprintf(notices, "benchmark [FILE:RANK[:center] ...]\nWithout files it makes its own matrices.\n\n%s",
			flags.FlagUsages())
	}
	if err := flags.Parse(arguments); err != nil {
		return err
	}
	if o.repeats < 1 || !(o.scale >= 0.01 && o.scale <= 4) {
		return errors.New("--repeats must be at least 1, and --scale from 0.01 to 4")
	}
	t, err := tableFor(o, flags.Args())
	if err != nil {
		return err
	}
	if o.python != "" && t.module != "" {
		if err := checkPeer(ctx, o.python, t.module); err != nil {
			_, _ = fmt.Fprintf(notices, "no peer's column: %v\n", err)
			o.python = ""
		}
	}
	_, err = fmt.Fprintf(out, "%s/%s, %d threads\n\n%s", runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), t.heading)
	for i := 0; i < len(t.rows) && err == nil; i++ {
		var line string
		if line, err = t.rows[i](ctx, o); err != nil {
			return fmt.Errorf("row %d: %w", i+1, err)
		}
		_, err = fmt.Fprintln(out, line)
	}
	return err
}

// table is rows that are yet to be measured, and the Python module that their peer needs.
type table struct {
	heading, module string
	rows            []func(context.Context, options) (string, error)
}

func tableFor(o options, files []string) (table, error) {
	if o.scaling && !o.networks {
		jobs, err := jobsFor(files, o.scale)
		return scalingTable(o, jobs), err
	}
	if o.scaling {
		return scalingTable(o, nil), nil
	}
	if o.networks && len(files) > 0 || !o.networks && o.pictures+o.counts+o.vectors != "" {
		return table{}, errors.New("--networks takes its files from --pictures, --counts and --vectors, and those need it")
	}
	if o.networks {
		t := table{heading: networksHeading, module: "torch"}
		for _, j := range networkJobs(o) {
			t.rows = append(t.rows, j.measure)
		}
		return t, nil
	}
	t := table{heading: heading, module: "scipy"}
	jobs, err := jobsFor(files, o.scale)
	for _, j := range jobs {
		t.rows = append(t.rows, func(ctx context.Context, o options) (string, error) {
			r, err := j.measure(ctx, o)
			if err != nil {
				return "", err
			}
			return r.String(), nil
		})
	}
	return t, err
}

func median(seconds []float64) float64 {
	sorted := slices.Sorted(slices.Values(seconds))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
