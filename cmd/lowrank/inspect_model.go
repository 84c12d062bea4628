package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lowrank-go/lowrank/model"
)

type modelFacts struct {
	Format         string            `json:"format"`
	Columns        int               `json:"columns"`
	Rank           int               `json:"rank"`
	Activation     model.Activation  `json:"activation"`
	RememberedRows int               `json:"remembered_rows"`
	SingularValues []float64         `json:"singular_values"`
	Training       model.Training    `json:"training"`
	Explained      []float64         `json:"explained"`
	Strongest      [][]model.Loading `json:"strongest,omitempty"`
	Units          []unitFacts       `json:"units,omitempty"`
}

// unitFacts tell what a unit stands for.
type unitFacts struct {
	Unit    int             `json:"unit"`            // from 1
	Value   float64         `json:"value,omitempty"` // in the row that was asked for
	Rows    []model.Loading `json:"rows,omitempty"`
	Columns []model.Loading `json:"columns"`
}

func (c *inspectCommand) model(path string) error {
	network, err := model.Load(path)
	undefined := errors.Is(err, model.ErrNeedsDefinition)
	if err != nil && !undefined {
		return err
	}
	rank, columns := network.Decoder.Dims()
	var text facts
	text.add("format", "model")
	if network.ColumnLabels != nil {
		text.add("columns", "%d, labelled", columns)
	} else {
		text.add("columns", "%d, not labelled, so numbered from 1", columns)
	}
	text.add("rows remembered", "%d", len(remembered(network)))
	describe(&text, network)
	if undefined {
		text.add("weights", "%s", weightShapes(network))
		text.add("defined in Go", "a part of it is a program's own, so no command can encode, decode, compare or train on with it; "+
			"that program opens it with model.LoadWith")
	}
	text.add("seed", "%d", network.Training.Seed)
	result := modelFacts{
		Format: "model", Columns: columns, Rank: rank, Activation: network.Training.Activation, RememberedRows: len(remembered(network)),
		SingularValues: network.SingularValues, Training: network.Training, Explained: network.Explained(),
	}
	rows := [][]string{{"component", "strongest labels (- marks the opposite side)"}}
	for unit := 0; network.ColumnLabels != nil && unit < min(rank, cmp.Or(c.components, rank)); unit++ {
		result.Strongest = append(result.Strongest, network.Strongest(unit, c.top))
		rows = append(rows, []string{strconv.Itoa(unit + 1), signedLabels(result.Strongest[unit])})
	}
	switch {
	case c.flags.Changed("row") || network.Form().Code.Active > 0:
		if remembered(network) == nil && !c.flags.Changed("row") {
			c.notice("the model keeps no rows to name its units by; `lowrank train --remember` keeps them")
		}
		if result.Units, err = c.units(network); err != nil {
			return about(path, err)
		}
		return show(c.app, result, text.String(), c.unitTable(network, result.Units))
	case network.ColumnLabels == nil:
		return show(c.app, result, text.String())
	}
	return show(c.app, result, text.String(), table(rows))
}

func weightShapes(network *model.Autoencoder) string {
	var shapes []string
	for _, name := range slices.Sorted(maps.Keys(network.Weights)) {
		rows, columns := network.Weights[name].Dims()
		shapes = append(shapes, fmt.Sprintf("%s %d x %d", name, rows, columns))
	}
	return strings.Join(shapes, ", ")
}

// units are those of --row, or else the first.
func (c *inspectCommand) units(network *model.Autoencoder) (units []unitFacts, err error) {
	var chosen []model.UnitValue
	for unit := range network.Rank() {
		chosen = append(chosen, model.UnitValue{Unit: unit})
	}
	if c.flags.Changed("row") {
		if chosen, err = network.StrongestUnits(c.row); err != nil {
			return nil, err
		}
	}
	for _, u := range first(chosen, cmp.Or(c.components, len(chosen))) {
		units = append(units, unitFacts{u.Unit + 1, u.Value, network.ExcitingRows(u.Unit, c.top), network.Strongest(u.Unit, c.top)})
	}
	return units, nil
}

// unitTable leaves out columns that have only numbers, if the rows can say what a unit is.
func (c *inspectCommand) unitTable(network *model.Autoencoder, units []unitFacts) string {
	shown := []bool{true, c.flags.Changed("row"), remembered(network) != nil, network.ColumnLabels != nil || remembered(network) == nil}
	var rows [][]string
	add := func(cells ...string) {
		var row []string
		for i, cell := range cells {
			if shown[i] {
				row = append(row, cell)
			}
		}
		rows = append(rows, row)
	}
	add("unit", "value", "rows that excite it most", "strongest columns (- marks the opposite side)")
	for _, u := range units {
		add(strconv.Itoa(u.Unit), fmt.Sprintf("%.3g", u.Value), signedLabels(u.Rows), signedLabels(u.Columns))
	}
	return table(rows)
}

func signedLabels(loadings []model.Loading) string {
	var labels []string
	for _, loading := range loadings {
		if loading.Weight < 0 {
			loading.Label = "-" + loading.Label
		}
		labels = append(labels, loading.Label)
	}
	return strings.Join(labels, "  ")
}
