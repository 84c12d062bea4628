package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments/evaluate"
	"github.com/lowrank-go/lowrank/internal/holdout"
	"github.com/lowrank-go/lowrank/internal/plumbing/output"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

type trainCommand struct {
	*app
	input
	training
	output           string
	energy, leaveOut float64
	resume, remember bool
}

type trainResult struct {
	Rank           int               `json:"rank"`
	Method         model.Method      `json:"method"`
	Epochs         int               `json:"epochs"`
	Converged      bool              `json:"converged"`
	Seconds        float64           `json:"seconds"`
	Error          float64           `json:"error"`
	SquaredNorm    float64           `json:"squared_norm"`
	SingularValues []float64         `json:"singular_values"`
	Stop           model.Stop        `json:"stop"`
	Explained      []float64         `json:"explained"`
	RankChoice     *model.RankChoice `json:"rank_choice,omitempty"`
	Validated      model.Validated   `json:"validation,omitzero"`
	UnknownCells   int               `json:"unknown_cells"`
	Active         int               `json:"active,omitempty"`
	DeadUnits      *int              `json:"dead_units,omitempty"`
}

func (a *app) train() *cobra.Command {
	c := &trainCommand{app: a}
	command := a.command(&cobra.Command{
		Use:   "train INPUT... --output MODEL",
		Short: "Fit a model and save it",
		Long: `Fit a model and save it as a safetensors file, for inspect, encode, decode and export.
While it trains, and on Ctrl-C, the state is kept in MODEL.checkpoint for --resume.`,
		Example: `  lowrank train jieba --rank 64 --weight log --output model.safetensors
  lowrank train table.csv --center --scale --rank auto --output model.safetensors
  lowrank train words.vec --rank 1024 --active 8 --remember --output parts.safetensors
  lowrank train images.npy --center --energy 0.9 --method svd --output pca.safetensors
  lowrank train huge.mtx --max-memory 1GiB --resume --output model.safetensors
  mpirun -np 8 --bind-to none lowrank train shards/ --output model.safetensors`,
		Args: operands(1, -1),
	}, c.run)
	flags := command.Flags()
	flags.StringVarP(&c.output, "output", "o", "", "the model's `file`; without it nothing is saved")
	c.choosesRank = true
	c.training.register(flags, noLists)
	flags.Var(number(&c.energy, "above 0 and at most 1", func(x float64) bool { return x > 0 && x <= 1 }),
		"energy", "choose the least rank that keeps this share of the squared norm")
	flags.Var(fraction(&c.leaveOut), "leave-out", "leave out the rows that compare holds out at this share, to make its model again")
	flags.Func("holdout", "", func(string) error { return errors.New("use --validation, whose rows choose the epoch to keep") })
	flags.Lookup("holdout").Hidden = true
	flags.BoolVar(&c.remember, "remember", false,
		"keep each row's label and code in the model, for similar, inspect --row and export; whoever has the file then has the rows")
	flags.BoolVar(&c.resume, "resume", false, "go on from the checkpoint, if there is one")
	flags.DurationVar(&c.Checkpoint.Every, "checkpoint-every", 0, "time between checkpoints (default 10s)")
	c.input.register(flags)
	c.registerMemory(flags)
	keepTraining(flags, append([]string{"method"}, usualTraining...)...)
	mainFlags.take(flags, "output", "rank", "weight", "method", "max-memory", "resume")
	return command
}

func (c *trainCommand) run(ctx context.Context, arguments []string) error {
	name := inputName(arguments)
	if err := cmp.Or(c.check(&c.training), c.checkFlags(), checkModelName(c.output)); err != nil {
		return err
	}
	if c.output != "" && c.Method != train.SVD && c.energy == 0 {
		if err := c.settleCheckpoint(); err != nil {
			return err
		}
	}
	c.follow(c.Init)
	c.Partial = c.partial() // whatever that model's loss was
	m, _, err := c.readShards(ctx, c.input, arguments)
	if err != nil {
		return err
	}
	defer m.Close()
	if c.leaveOut > 0 {
		if m, _, _, err = holdout.Rows(m, c.leaveOut, c.SplitSeed); err != nil {
			return err
		}
	}
	if err := c.checkColumnsKept(m, c.output); err != nil {
		return err
	}
	network, err := c.fitModel(ctx, m)
	if failure, unsaved := errors.AsType[*output.Error](err); unsaved {
		return fmt.Errorf("interrupted, and %w", failure)
	}
	if errors.Is(err, context.Canceled) && c.hasCheckpoint() {
		return fmt.Errorf("interrupted; the same command with --resume goes on from %s", c.Checkpoint.Path)
	}
	if err != nil {
		return about(name, err)
	}

	var text facts
	rows, columns, entries, err := processes.Shape(m)
	text.add("matrix", "%s, %s", textfile.Name(name), shape(rows, columns, entries))
	if err := cmp.Or(err, c.describeProcesses(&text, m)); err != nil {
		return err
	}
	describe(&text, network)
	t := network.Training
	text.add("seconds", "%.3f", t.Seconds)
	if c.output == "" {
		c.notice("the model was not saved; --output names its file")
	} else {
		if err := c.save(context.WithoutCancel(ctx), network, m); err != nil {
			return err
		}
		saved := c.output
		if c.remember {
			saved = contents(c.output, network)
		} else if c.Init != nil && c.Init.Codes != nil {
			saved += ", without the rows that --init's model remembered; --remember keeps the new ones"
		}
		text.add("saved", "%s", saved)
	}
	result := trainResult{
		Rank: network.Rank(), Method: t.Method, Epochs: t.EpochsRun, Converged: t.Converged, Stop: t.Stop,
		Seconds: t.Seconds, Error: t.Error, SquaredNorm: t.SquaredNorm,
		SingularValues: network.SingularValues, Explained: network.Explained(),
		RankChoice: t.RankChoice, Validated: t.Validated, Active: t.Active, UnknownCells: t.UnknownCells,
	}
	if t.Active > 0 {
		result.DeadUnits = new(network.DeadUnits())
	}
	return show(c.app, result, text.String())
}

func (c *trainCommand) checkFlags() error {
	switch form := c.Form(); {
	case c.Checkpoint.Every < 0:
		return usagef("--checkpoint-every must not be negative")
	case c.SplitSeed != 0 && c.leaveOut == 0 && !validates(&c.Settings):
		return usagef("--split-seed does not apply where no rows are set apart")
	case c.remember && c.output == "":
		return usagef("--remember does not apply without --output")
	case c.remember && (c.MemoryLimit > 0 || c.processes != nil):
		return usagef("--remember needs all rows in the memory of one process; `lowrank encode` writes their codes")
	case c.energy > 0 && !(form.Plain && cmp.Or(c.Optimizer, train.Newton) == train.Newton):
		return usagef("--energy needs the linear network, by newton or svd")
	case c.energy > 0:
		return c.refuse("with --energy, which tries several ranks", "rank", "l2", "validation", "resume", "checkpoint-every")
	case c.output == "":
		return c.refuse("without --output", "resume", "checkpoint-every")
	}
	return nil
}

// settleCheckpoint decides whether the run resumes. It refuses one that would replace, and then
// remove, a file that it has not been told to go on from.
func (c *trainCommand) settleCheckpoint() error {
	c.Checkpoint.Path = c.output + checkpointSuffix
	if own := c.processes.Path(c.Checkpoint.Path); !c.resume && exists(own) {
		return usagef("the checkpoint would overwrite %s; --resume goes on from an unfinished run's, "+
			"or else remove that file, or choose another output", own)
	}
	found, err := c.processes.Any(c.hasCheckpoint())
	c.Checkpoint.Resume = c.resume && found
	if c.resume && !found {
		c.notice("there is no checkpoint at %s, so training starts from the beginning", c.Checkpoint.Path)
	}
	return err
}

func (c *trainCommand) hasCheckpoint() bool { return c.processes.Leads() && exists(c.Checkpoint.Path) }

func (c *trainCommand) fitModel(ctx context.Context, m *data.Matrix) (*model.Autoencoder, error) {
	if c.energy > 0 {
		network, err := train.FitEnergy(ctx, m, c.energy, &c.Settings)
		c.warnIfShort(network)
		return network, err
	}
	network, err := c.fit(ctx, &c.training, m)
	if err == nil && network.Form().ClosedForm && network.Form().Random {
		c.warnIfFarFromOptimum(ctx, network, m)
	}
	return network, err
}

// warnIfFarFromOptimum holds a finished linear relative against its closed form, since its own progress cannot tell.
func (c *trainCommand) warnIfFarFromOptimum(ctx context.Context, network *model.Autoencoder, m *data.Matrix) {
	const farOff = 1e-4
	c.progress(-1, "checking")
	result, err := evaluate.Compare(ctx, m, network)
	if err != nil || !(result.ClosedForm.Excess > farOff) { // the model is worth saving without the check
		return
	}
	c.notice("the network is short of %s, by an excess of %.1e. %s", result.ClosedForm.Name, result.ClosedForm.Excess, network.Training.Advice)
}

// save writes the model, even if its rows cannot be measured or remembered, and then removes the checkpoint.
func (c *trainCommand) save(ctx context.Context, network *model.Autoencoder, m *data.Matrix) (err error) {
	forgotten := network.Calibrate(ctx, m)
	if c.remember {
		forgotten = cmp.Or(network.Remember(ctx, m), forgotten)
	}
	if c.processes.Leads() {
		err = saveOrRescue(c.output, network.Save)
	}
	if err == nil && forgotten != nil {
		err = fmt.Errorf("%s was saved without what it needs of its rows: %w", c.output, forgotten)
	}
	if err = c.processes.Agree(err); err != nil || c.Checkpoint.Path == "" {
		return err
	}
	if err := c.processes.Remove(c.Checkpoint.Path); err != nil {
		c.notice("the checkpoint is no longer needed, but stays: %v", err)
	}
	return nil
}
