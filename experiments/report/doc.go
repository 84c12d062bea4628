// Package report presents the results of package experiments, as tables, CSV, charts and HTML pages that need no network.
//
// [Comparison] writes the page for a comparison, and [WriteChart] one of its [Charts] as SVG or PNG. [Table] has the
// runs for people to read, and [WriteCSV] for programs. [Coclusters] and [CoclusterTables] do the same for co-clusters.
//
//	comparison, err := grid.Run(ctx, x)
//	...
//	err = report.Comparison(ctx, file, comparison, report.Source{Name: "ratings"})
package report
