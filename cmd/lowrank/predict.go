package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/experiments/predict"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// shownCells is how many predictions are printed when no file takes them.
const shownCells = 20

type predictCommand struct {
	*app
	input
	training
	test, output, model, save string
	saved                     *model.Autoencoder // of --model
	holdout                   float64
	fill                      bool
	repeats                   [2][]string // the labels of rows and of columns that were numbered for a holdout
}

type predictResult struct {
	Matrix         experiments.Shape `json:"matrix"`
	Rank           int               `json:"rank"`
	Epochs         int               `json:"epochs"`
	Seconds        float64           `json:"seconds"`
	UnknownRows    int               `json:"unknown_rows"`
	UnknownColumns int               `json:"unknown_columns"`
	Scores         *predict.Scores   `json:"scores,omitempty"`
	// Predictions has those of --test that no file took.
	Predictions []prediction `json:"predictions,omitempty"`
	Output      string       `json:"output,omitempty"`
	Filled      int          `json:"filled,omitempty"` // cells
}

type prediction struct {
	Row        string  `json:"row"`
	Column     string  `json:"column"`
	Prediction float64 `json:"prediction"`
}

func (a *app) predict() *cobra.Command {
	c := &predictCommand{app: a}
	c.Partial, c.Loss = true, train.Observed
	command := a.command(&cobra.Command{
		Use:   "predict INPUT",
		Short: "Predict ratings, or fill the holes of a table",
		Long: `Predict the values of unknown cells, by an autoencoder that is fitted to the known cells alone.
Absent, empty and NA cells are unknown, and a stored 0 is known. Nothing needs tuning.`,
		Example: `  lowrank predict ratings.csv --holdout 0.2
  lowrank predict train.csv --test test.csv --output predictions.csv
  lowrank predict survey.csv --fill --output filled.csv`,
		Args: operands(1, 1),
	}, c.run)
	flags := command.Flags()
	flags.StringVar(&c.test, "test", "", "predict the cells that this `file` names, and score them if it has values")
	flags.Var(fraction(&c.holdout), "holdout", "predict and score this share of INPUT's known cells instead")
	flags.BoolVar(&c.fill, "fill", false, "write the whole table, as it was but for the holes among its numbers")
	flags.StringVarP(&c.output, "output", "o", "", "the `file` to write: a CSV of row,column,prediction, or with --fill a matrix")
	flags.StringVar(&c.model, "model", "", "use the model saved in this `file` instead of training")
	flags.StringVar(&c.save, "save", "", "save the model in this `file`")
	flags.VarP(atLeast(1, &c.rank), "rank", "k", "hidden units; those that the data do not bear out fade (default 16)")
	flags.Var(atLeast(1, &c.Epochs), "epochs", "most passes over the rows (default 100)")
	flags.Var(positive(&c.Tolerance), "tol", "change in the noise of an epoch to stop at (default 0.002)")
	flags.Var(atLeast(1, &c.BatchSize), "batch-size", "rows in a batch (default 4096)")
	flags.StringVar(&c.initial, "init", "", "start from the model in this `file`")
	c.input.register(flags)
	optimizerFlags.take(flags, "epochs", "tol", "batch-size", "init")
	mainFlags.take(flags, "test", "holdout", "fill", "output")
	return command
}

func (c *predictCommand) checkFlags() error {
	if c.test == "" && c.holdout == 0 && !c.fill && c.save == "" && c.model == "" && c.output == "" {
		c.holdout = 0.2
	}
	_, notMatrix := format.ForPath(c.output)
	switch named := c.test != "" || c.holdout > 0; {
	case c.test != "" && c.holdout > 0:
		return usagef("--test and --holdout each name the cells to predict; choose one")
	case c.fill && notMatrix != nil:
		return usagef("--fill needs an --output that ends in .csv, .tsv, .parquet, .npy, .npz or .mtx")
	case !named && !c.fill && (c.output != "" || c.model != ""):
		return usagef("say what to predict: the cells of a --test file, or with --fill all")
	case !c.fill && c.output != "" && tableName(new(string)).Set(c.output) != nil:
		return usagef("predictions are written as .csv, .tsv or .parquet, not as %s", c.output)
	case c.model != "":
		if err := c.refuseFitting("save"); err != nil {
			return err
		}
	}
	return cmp.Or(c.check(&c.training), checkModelName(c.save))
}

func (c *predictCommand) run(ctx context.Context, arguments []string) error {
	name := arguments[0]
	if err := c.checkFlags(); err != nil {
		return err
	}
	if err := c.loadSaved(); err != nil {
		return err
	}
	c.follow(cmp.Or(c.saved, c.Init))
	m, info, err := c.read(ctx, c.input, name)
	if err != nil {
		return err
	}
	if err := cmp.Or(c.checkHistoryKept(m, c.save), c.checkTableKept(m)); err != nil {
		return err
	}
	visible, cells, err := c.cells(m, info)
	if err != nil {
		return err
	}
	network, err := c.network(ctx, visible, name)
	if err != nil {
		return err
	}
	rows, columns := m.Dims()
	result := predictResult{
		Matrix: experiments.Shape{Rows: rows, Columns: columns, NonZeros: m.NonZeros()},
		Rank:   network.Rank(), Epochs: network.Training.EpochsRun, Seconds: network.Training.Seconds, Output: c.output,
	}
	if cells != nil {
		if err := c.predictCells(ctx, network, visible, cells, &result); err != nil {
			return err
		}
	}
	if visible != m && (c.fill || c.save != "") { // what is kept has seen all of INPUT
		if network, err = c.network(ctx, m, name); err != nil {
			return err
		}
	}
	if err := c.keep(ctx, network, m, info, &result); err != nil {
		return err
	}
	return show(c.app, result, c.text(name, result, network)...)
}

func (c *predictCommand) loadSaved() (err error) {
	if c.model == "" {
		return nil
	}
	c.saved, err = model.Load(c.model)
	if err == nil && !c.saved.Form().Partial {
		return fmt.Errorf("%s takes absent cells for zero; `lowrank predict --save` makes a model that predicts them", c.model)
	}
	return err
}

// checkTableKept refuses a filled Parquet file that would pass for the whole table, and lack some of its columns.
func (c *predictCommand) checkTableKept(m *data.Matrix) error {
	lacking := m.Reading().Drop
	if chosen, _ := format.ForPath(c.output); c.fill && chosen == format.Parquet && lacking != nil {
		return fmt.Errorf("a filled Parquet file has only the columns that were used, and would lack %s; .csv keeps them all",
			label.AndMore(strconv.Quote(lacking[0]), len(lacking)))
	}
	return nil
}

func (c *predictCommand) network(ctx context.Context, m *data.Matrix, name string) (*model.Autoencoder, error) {
	if c.saved != nil {
		_, _, err := c.align(c.saved, m, name)
		return c.saved, err
	}
	c.rank = cmp.Or(c.rank, predict.DefaultRank(m.Dims()))
	network, err := c.fit(ctx, &c.training, m)
	return network, about(name, err)
}

func (c *predictCommand) predictCells(ctx context.Context, network *model.Autoencoder, m *data.Matrix, cells []format.Cell, result *predictResult) error {
	p, err := predict.Cells(ctx, network, m, cells)
	if err != nil {
		return err
	}
	result.UnknownRows, result.UnknownColumns = p.UnknownRows, p.UnknownColumns
	if p.UnknownRows+p.UnknownColumns > 0 {
		c.notice("of %d cells, %d are in a row and %d in a column that is not known; they are predicted from the other side",
			len(cells), p.UnknownRows, p.UnknownColumns)
	}
	if slices.ContainsFunc(cells, func(cell format.Cell) bool { return !math.IsNaN(cell.Value) }) {
		if result.Scores, err = c.score(ctx, network, m, cells, p.Values); err != nil {
			return err
		}
	}
	each := func(write func(row, column string, value float64) error) (err error) {
		for i := 0; i < len(cells) && err == nil; i++ {
			err = write(c.named(0, cells[i].Row), c.named(1, cells[i].Column), p.Values[i])
		}
		return err
	}
	if c.output != "" && !c.fill {
		return writeCells(c.output, "prediction", each)
	}
	if result.Scores != nil {
		return nil
	}
	return each(func(row, column string, value float64) error {
		result.Predictions = append(result.Predictions, prediction{row, column, value})
		return nil
	})
}

// score returns nil if INPUT has all the cells, and there are predictions to write all the same.
func (c *predictCommand) score(ctx context.Context, network *model.Autoencoder, m *data.Matrix, cells []format.Cell, predictions []float64) (*predict.Scores, error) {
	c.progress(-1, "scoring")
	scores, err := predict.Score(ctx, network, m, cells, predictions)
	if scores.Seen > 0 {
		c.notice("%d cells of the test are in INPUT too, and were left out of the scores", scores.Seen)
	}
	if scores.Seen > 0 && scores.Cells == 0 && c.output != "" {
		return nil, nil
	}
	return &scores, err
}

// keep writes the model and the filled table, if they are asked for.
func (c *predictCommand) keep(ctx context.Context, network *model.Autoencoder, m *data.Matrix, info format.Info, result *predictResult) error {
	if c.save != "" {
		if err := saveOrRescue(c.save, network.Save); err != nil {
			return err
		}
	}
	if !c.fill {
		return nil
	}
	m = cmp.Or(info.Unfiltered, m) // a cell below --min-count is no hole
	filled, err := predict.Fill(ctx, network, m)
	if err != nil {
		return err
	}
	rows, columns := m.Dims()
	result.Filled = rows*columns - m.NonZeros()
	if filled.Partial() {
		names := predict.Unfillable(network, m)
		c.notice("the model has seen no value in the column %s; those holes were left as they were",
			label.AndMore(strconv.Quote(names[0]), len(names)))
		result.Filled = filled.NonZeros() - m.NonZeros()
	}
	return c.write(ctx, c.output, filled, info)
}

func (c *predictCommand) text(name string, r predictResult, network *model.Autoencoder) []string {
	var head, tail facts
	head.add("matrix", "%s, %d x %d with %s known cells", textfile.Name(name),
		r.Matrix.Rows, r.Matrix.Columns, grouped(r.Matrix.NonZeros))
	head.add("network", "rank %d, observed loss, %d epochs", r.Rank, r.Epochs)
	var cells, scores [][]string
	if r.Predictions != nil {
		cells = [][]string{{"row", "column", "prediction"}}
	}
	for _, p := range first(r.Predictions, shownCells) {
		cells = append(cells, []string{p.Row, p.Column, fmt.Sprintf("%.4g", p.Prediction)})
	}
	if len(r.Predictions) > shownCells {
		tail.add("listed", "%d of %s cells; --output writes all", shownCells, grouped(len(r.Predictions)))
	}
	if s := r.Scores; s != nil {
		scores = [][]string{{"on " + grouped(s.Cells) + " cells", "RMSE", "MAE"}}
		names := []string{"autoencoder", "biases", "mean", "SVD, unknown as the column's mean"}
		for i, e := range []predict.Errors{s.Autoencoder, s.Biases, s.Mean, s.CenteredSVD} {
			scores = append(scores, []string{names[i], fmt.Sprintf("%#.4g", e.RMSE), fmt.Sprintf("%#.4g", e.MAE)})
		}
	}
	if c.fill {
		tail.add("filled", "%s cells", grouped(r.Filled))
	}
	if c.output != "" {
		tail.add("saved", "%s", c.output)
	}
	if c.save != "" {
		tail.add("saved", "%s", contents(c.save, network))
	}
	return []string{head.String(), table(cells), table(scores), tail.String()}
}
