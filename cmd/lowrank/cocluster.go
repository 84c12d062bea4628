package main

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/experiments/report"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/output"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

var notForClusters = []string{
	"center", "scale", "row-power", "column-power", "loss", "dropout",
	"activation", "active", "bias", "layers", "l2", "raw-weights", "init",
}

type coclusterCommand struct {
	*app
	input
	training
	rows, columns int
	criterion     experiments.Criterion
	report        string
}

type coclusterResult struct {
	*experiments.Coclusters
	Converged bool `json:"converged"`
}

func (a *app) cocluster() *cobra.Command {
	c := &coclusterCommand{app: a}
	command := a.command(&cobra.Command{
		Use:   "cocluster INPUT --row-clusters K --column-clusters L",
		Short: "Cluster rows and columns together: M = A P Q",
		Long: `Cluster rows and columns together from the factors, so that M is about A P Q:
A puts each row in a cluster, Q each column, and P holds the mean of each block.
--json lists the cluster of every row and column.`,
		Example: `  lowrank cocluster jieba --row-clusters 6 --column-clusters 8 --weight log --report clusters.html`,
		Args:    operands(1, 1),
	}, c.run)
	flags := command.Flags()
	flags.Var(atLeast(1, &c.rows), "row-clusters", "number of row clusters")
	flags.Var(atLeast(1, &c.columns), "column-clusters", "number of column clusters")
	flags.Var(oneOf(&c.criterion, experiments.Level, experiments.Profile), "criterion",
		"group by level (like values) or profile (like proportions) (default to suit the matrix)")
	flags.Var(fileName(&c.report, ".html", ".htm"), "report", "draw the reordered matrix and P in this HTML `file`")
	c.training.register(flags, noLists)
	c.input.register(flags)
	flags.Lookup("rank").Usage = "rank of the factors (default to suit the numbers of clusters)"
	_ = cmp.Or(command.MarkFlagRequired("row-clusters"), command.MarkFlagRequired("column-clusters")) // both exist
	hide(flags, notForClusters...)
	keepTraining(flags, "weight", "method")
	mainFlags.take(flags, "row-clusters", "column-clusters", "weight", "report")
	return command
}

func (c *coclusterCommand) run(ctx context.Context, arguments []string) error {
	name := arguments[0]
	err := cmp.Or(c.refuse("to cocluster", notForClusters...), c.check(&c.training))
	if err != nil {
		return err
	}
	c.Blanks = cmp.Or(c.Blanks, format.ZeroInCounts)
	m, _, err := c.read(ctx, c.input, name)
	if err != nil {
		return err
	}
	clusters, err := experiments.Cocluster(ctx, m, c.rows, c.columns,
		&experiments.CoclusterOptions{Criterion: c.criterion, Rank: c.rank, Settings: c.Settings})
	if err != nil {
		return about(name, err)
	}
	c.warnOf(clusters.Training)
	rows, columns, matching := report.CoclusterTables(clusters)
	summary := label.Printable(report.CoclusterSummary(clusters))
	result := coclusterResult{clusters, clusters.Training.Converged}
	err = show(c.app, result, table(rows), table(columns), table(matching), summary)
	if err != nil || c.report == "" {
		return err
	}
	return output.Write(c.report, func(w io.Writer) error {
		return report.Coclusters(w, clusters, provenance(textfile.Name(name)))
	})
}
