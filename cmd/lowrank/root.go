package main

import (
	"context"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "lowrank",
		Short: "Autoencoders that reach the truncated SVD, and uses for their factors",
		Long: `lowrank trains an autoencoder on a matrix in mini-batches, and holds it against the exact SVD.
The linear network reaches the SVD; with another loss, more layers or a sparse code it beats it.

INPUT is a matrix with a sample in each row: a file, a folder of files whose rows are stacked,
- for standard input, or one of the built-in matrices of Chinese words, jieba and jieba-small.`,
		Example: `  lowrank compare
  lowrank compare table.csv --center --scale --rank auto --report report.html
  lowrank recommend ratings.csv --output top.csv
  lowrank embed texts/ --output words.vec && lowrank similar words.vec river`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	globalFlags.add(root.PersistentFlags(), func(flags *pflag.FlagSet) {
		flags.BoolVar(&a.json, "json", false, "print the result as one JSON object")
		flags.BoolVarP(&a.quiet, "quiet", "q", false, "print no progress and no notices")
		flags.Var(seedFlag(&a.seed), "seed", "seed of all random choices (default 1)")
		flags.Var(atLeast(1, &a.threads), "threads", "number of threads (default all cores)")
	})
	setUpHelp(root)
	addCommands(root, "The autoencoder and the SVD:", a.compare(), a.train(), a.inspect(), a.encode(), a.decode(), a.export())
	addCommands(root, "The factors at work:", a.recommend(), a.predict(), a.derive(), a.cocluster())
	addCommands(root, "Text and word vectors:", a.count(), a.embed(), a.similar(), a.score())
	root.AddCommand(topicPages()...)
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
		if err := a.checkFiles(c, arguments); err != nil {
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
