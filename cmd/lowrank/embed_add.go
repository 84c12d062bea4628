package main

import (
	"cmp"
	"context"

	"github.com/lowrank-go/lowrank/experiments/words"
	"github.com/lowrank-go/lowrank/model"
)

type addedResult struct {
	corpusFacts
	Replaced     int    `json:"replaced"`
	UnknownWords int    `json:"unknown_words"`
	Indexed      int    `json:"indexed"`
	Output       string `json:"output"`
}

func (c *embedCommand) addDocuments(ctx context.Context, paths []string) error {
	if !c.savesModel() {
		return usagef("--add-to writes a model; end the output's name in .safetensors")
	}
	err := c.refuse("with --add-to, which keeps the model's words and factors",
		"method", "dim", "window", "epochs", "min-count", "max-vocab", "tokens", "stop-words", "dictionary",
		"power", "tol", "smoothing", "learning-rate", "x-max", "negative", "sample")
	if err != nil {
		return err
	}
	network, err := model.Load(c.addTo)
	if err != nil {
		return err
	}
	saved, o := words.Cutting(network), &c.text.Options
	o.Tokens, o.StopWords, o.Dictionary, o.KeepStarts, o.MinCount = saved.Tokens, saved.StopWords, saved.Dictionary, true, 0
	if o.TextColumn == "" {
		o.Document = cmp.Or(o.Document, saved.Document)
	}
	text, read, shown, err := c.readCorpus(ctx, paths, c.text)
	if err != nil {
		return err
	}
	defer text.Close()
	before := len(remembered(network))
	unknown, err := words.AddDocuments(ctx, network, text)
	if err != nil {
		return about(c.addTo, err)
	}
	if err := network.Save(c.output); err != nil {
		return err
	}
	result := addedResult{read, before + read.Documents - len(remembered(network)), len(unknown), len(remembered(network)), c.output}
	if result.Replaced > 0 {
		c.notice("%d documents were there already, by their id or word for word, and took those places", result.Replaced)
	}
	shown.add("unknown words", "%s", grouped(len(unknown)))
	shown.add("saved", "%s", contents(c.output, network))
	return show(c.app, result, shown.String())
}
