package main

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/internal/plumbing/nanjson"
	"github.com/lowrank-go/lowrank/internal/plumbing/seeds"
	"github.com/lowrank-go/lowrank/train"
)

type compareResult struct {
	*experiments.Comparison
	Winner *winner  `json:"best,omitempty"`
	ByRank []winner `json:"best_by_rank,omitempty"`

	inputs []string
}

// winner is the best group of a rank.
type winner struct {
	Rank  int `json:"rank"`
	Group int `json:"group"`
	// Flags make its first run again, given to train with the same inputs.
	Flags []string `json:"flags"`
	Ties  []int    `json:"ties"`
}

func (c *compareCommand) resultOf(comparison *experiments.Comparison, inputs []string) compareResult {
	result := compareResult{Comparison: comparison, inputs: inputs}
	if c.saved != nil {
		return result
	}
	for _, place := range comparison.Winners {
		best := comparison.Runs[place]
		w := winner{Rank: best.Rank, Group: best.Group, Flags: c.trainFlags(best, comparison.Holdout), Ties: []int{}}
		for _, r := range comparison.Runs {
			if r.Standing.Tied && r.SVDRank() == best.SVDRank() && !slices.Contains(w.Ties, r.Group) {
				w.Ties = append(w.Ties, r.Group)
			}
		}
		if place == comparison.Best {
			result.Winner = &w
		}
		if len(comparison.Winners) > 1 {
			result.ByRank = append(result.ByRank, w)
		}
	}
	return result
}

// trainFlags are those of this call that reach the run, each with the run's own value.
func (c *compareCommand) trainFlags(r experiments.Run, heldOut float64) []string {
	flags := append(c.readingFlags(), "--rank", strconv.Itoa(r.Rank))
	asked, _ := nanjson.Marshal(r.Settings) // they are plain values
	for _, s := range c.given {
		for i, change := range s.axis() {
			changed := r.Settings
			change(&changed)
			if text, _ := nanjson.Marshal(changed); bytes.Equal(text, asked) {
				flags = append(flags, spelled(s.name, s.Value.Type() == "bool", s.texts[i])...)
				break
			}
		}
	}
	if s := r.Settings; s.Start != "" && !c.flags.Changed("start") {
		flags = append(flags, "--start", s.Start)
	}
	if s := r.Settings; s.Validation != nil && !c.flags.Changed("validation") {
		flags = append(flags, "--validation", fmt.Sprint(*s.Validation))
	}
	if heldOut > 0 {
		flags = append(flags, "--leave-out", fmt.Sprint(heldOut))
	}
	if c.initial != "" {
		flags = append(flags, "--init", c.initial)
	}
	if c.flags.Changed("seed") {
		flags = append(flags, "--seed", fmt.Sprint(seeds.Of(r.Settings.Seed)))
	}
	return flags
}

func spelled(name string, isSwitch bool, value string) []string {
	switch {
	case isSwitch && value == "true":
		return []string{"--" + name}
	case isSwitch:
		return []string{"--" + name + "=" + value}
	}
	return []string{"--" + name, value}
}

// readingFlags say how the input was read. A column of classes is dropped.
func (c *compareCommand) readingFlags() (flags []string) {
	c.flags.Visit(func(f *pflag.Flag) {
		switch {
		case f.Name == "drop":
		case f.Name == "missing":
			for _, code := range c.missingCodes {
				flags = append(flags, "--missing="+code)
			}
		case f.Name == "symmetric":
			flags = append(flags, spelled(f.Name, true, strconv.FormatBool(c.Symmetric == format.Yes))...)
		case f.Name == "max-memory":
			flags = append(flags, "--max-memory", strconv.FormatInt(c.MemoryLimit, 10))
		case slices.Contains(fileFlags, f.Name), slices.Contains([]string{"transpose", "repeats", "min-count"}, f.Name):
			flags = append(flags, spelled(f.Name, f.Value.Type() == "bool", f.Value.String())...)
		}
	})
	dropped := c.Drop
	if c.classesInTable {
		dropped = strings.TrimPrefix(dropped+","+c.ClassColumn, ",")
	}
	if dropped != "" {
		flags = append(flags, "--drop", dropped)
	}
	return flags
}

// winnersText says what chose the best runs, and ends with the command that makes the best of all.
func (c *compareCommand) winnersText(result compareResult) string {
	r := result.Runs[result.Best]
	by := "its mean loss on the validation rows"
	switch {
	case r.Validated.Rows > 0 && r.HeldOut.Rows > 0:
		by += "; the others are behind by that, and not by their held-out error"
	case r.Validated.Rows > 0:
	case r.Equivalent:
		by = "its error, and among equivalent runs by time"
	case r.AimsAtSVD():
		by = "its error"
	default:
		by = "its loss on the training rows; --validation chooses on others"
	}
	lines := []string{"The best is chosen by " + by + "."}
	if slices.ContainsFunc(result.Runs, func(r experiments.Run) bool { return r.Standing.Margin > 0 }) {
		lines = append(lines, "The ± is a 95% margin for the luck of any seeds and validation rows, and a run within it ties.")
	}
	if len(result.ByRank) > 0 && r.AimsAtSVD() && !slices.Contains(c.ranks, train.AutoRank) {
		lines = append(lines, "The error falls with the rank even on noise, so each rank has its own best; --rank auto says which to use.")
	}
	command := func(w winner, file string) string {
		return commandLine(slices.Concat([]string{"train"}, result.inputs, w.Flags, []string{"--output", file}))
	}
	for _, w := range result.ByRank {
		if w.Group != result.Winner.Group {
			lines = append(lines, command(w, fmt.Sprintf("model-%d.safetensors", w.Rank)))
		}
	}
	return strings.Join(append(lines, command(*result.Winner, "model.safetensors")), "\n")
}
