package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/experiments/report"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/output"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
	"github.com/lowrank-go/lowrank/train"
)

// chartFile is one --chart.
type chartFile struct {
	name string // empty for the default
	path string
}

func (f chartFile) extension() string { return strings.ToLower(filepath.Ext(f.path)) }

// splitChart takes NAME=FILE apart. The name is empty if there is none.
func splitChart(text string) (name, path string) {
	name, path, named := strings.Cut(text, "=")
	if !named || strings.ContainsAny(name, `/\.`) {
		return "", text
	}
	return name, path
}

func parseCharts(flags []string) (charts []chartFile, err error) {
	for _, text := range flags {
		name, path := splitChart(text)
		chart := chartFile{path: path}
		if path != text && oneOf(&chart.name, report.Charts()...).Set(name) != nil {
			return nil, usagef("there is no chart %q; use %s", name, label.Alternatives(report.Charts()))
		}
		if !slices.Contains([]string{".svg", ".png", ".pdf"}, chart.extension()) {
			return nil, usagef("--chart %s: end the name in .svg, .png or .pdf", text)
		}
		charts = append(charts, chart)
	}
	return charts, nil
}

// checkCharts refuses, before any training, a chart that the call cannot give.
func (c *compareCommand) checkCharts(charts []chartFile) error {
	for _, chart := range charts {
		switch {
		case chart.name == "choice" && !slices.Contains(c.ranks, train.AutoRank):
			return usagef("the chart choice needs --rank auto")
		case chart.name == "codes" && c.classes == "":
			return usagef("the chart codes needs --classes")
		}
	}
	return nil
}

// picture returns the height and width of a row, if the rows are pictures, and gives the charts their default names.
func (c *compareCommand) picture(m *data.Matrix, info format.Info, charts []chartFile) ([2]int, error) {
	size := info.Picture
	if c.image != "" {
		sides, err := parseSizes(c.image)
		if err != nil || len(sides) != 2 {
			return size, usagef("--image needs a height and a width, such as 28x28")
		}
		if _, columns := m.Dims(); sides[0]*sides[1] != columns {
			return size, usagef("--image %s has %d pixels, and there are %d columns; "+
				"--drop leaves out any that is no pixel, such as a class", c.image, sides[0]*sides[1], columns)
		}
		size = [2]int(sides)
	}
	for i, chart := range charts {
		stem := strings.TrimSuffix(filepath.Base(chart.path), filepath.Ext(chart.path))
		switch drawn := size[0] > 0; {
		case !drawn && (chart.name == "pictures" || chart.name == "components"):
			return size, usagef("the chart %s needs --image", chart.name)
		case c.classes != "":
			charts[i].name = cmp.Or(chart.name, "codes")
		case drawn && chart.extension() == ".png":
			charts[i].name = cmp.Or(chart.name, "pictures")
		case chart.name == "" && slices.Contains(report.Charts()[1:], stem):
			c.notice("%s gets the chart epochs; --chart NAME=FILE names another, and pictures need --image", chart.path)
			fallthrough
		default:
			charts[i].name = cmp.Or(chart.name, "epochs")
		}
	}
	return size, nil
}

func (c *compareCommand) writeFiles(ctx context.Context, comparison *experiments.Comparison, name string, charts []chartFile) error {
	var failures []error
	write := func(path string, contents func(io.Writer) error) {
		if path != "" {
			failures = append(failures, output.Write(path, contents))
		}
	}
	write(c.csv, func(w io.Writer) error { return report.WriteCSV(w, comparison) })
	if comparison.Best < 0 { // nothing to draw
		return errors.Join(failures...)
	}
	if c.output != "" {
		failures = append(failures, saveOrRescue(c.output, comparison.Runs[comparison.Best].Model.Save))
	}
	source := provenance(textfile.Name(name))
	source.Notes = c.notes
	write(c.report, func(w io.Writer) error { return report.Comparison(ctx, w, comparison, source) })
	for _, chart := range charts {
		write(chart.path, func(w io.Writer) error { return report.WriteChart(ctx, w, comparison, chart.name, chart.extension()) })
	}
	return errors.Join(failures...)
}
