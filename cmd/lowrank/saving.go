package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/model"
)

func checkModelName(path string) error {
	if _, err := format.ForPath(path); err == nil {
		return usagef("a model is a safetensors file, not %s; `lowrank export` writes its parts in other formats", path)
	}
	return nil
}

// replaces reports whether a model that is saved there takes the place of the one that training starts from.
func (t *training) replaces(path string) bool {
	return t.Init != nil && path != "" && sameFile(path, t.initial)
}

const giveOldRows = "so that file was not replaced; give the old rows too, as one more input, or save under another name"

// checkColumnsKept refuses to replace a model by one that lacks some of its columns.
func (t *training) checkColumnsKept(m *data.Matrix, path string) error {
	_, labels := m.Labels()
	if !t.replaces(path) || labels == nil {
		return nil
	}
	had := t.Init.ColumnLabels
	if lost := indices.Lacking(labels, had); lost != nil {
		return fmt.Errorf("the input lacks %d of the %d columns of %s, such as %q, %s", len(lost), len(had), path, lost[0], giveOldRows)
	}
	return nil
}

// checkHistoryKept is checkColumnsKept for a model of events, which also forgets all those that it is not given again.
func (t *training) checkHistoryKept(m *data.Matrix, path string) error {
	if err := t.checkColumnsKept(m, path); err != nil || !t.replaces(path) {
		return err
	}
	if had := int(floats.Sum(t.Init.ColumnEntries)); 2*m.NonZeros() < had {
		return fmt.Errorf("the input has %s entries, under half of the %s that %s was fitted to, %s",
			grouped(m.NonZeros()), grouped(had), path, giveOldRows)
	}
	return nil
}

// contents names a saved model, and says what it gives away to those who get the file.
func contents(path string, network *model.Autoencoder) string {
	rows := grouped(len(remembered(network)))
	switch {
	case network.RowTexts != nil:
		return fmt.Sprintf("%s, which holds the label, the code and the first words of each of %s documents", path, rows)
	case remembered(network) != nil && slices.Equal(remembered(network), network.ColumnLabels):
		return fmt.Sprintf("%s, which holds the label and the code of each of %s words", path, rows)
	case remembered(network) != nil:
		return fmt.Sprintf("%s, which holds the label and the code of each of %s rows", path, rows)
	case network.ColumnEntries != nil:
		return path + ", which holds the columns' labels and numbers of entries, and no row"
	}
	return path
}

// saveOrRescue saves what took long to make. If that fails, it tries the temporary folder, and the error says so.
func saveOrRescue(path string, save func(path string) error) error {
	err := save(path)
	if err == nil {
		return nil
	}
	folder, failed := os.MkdirTemp("", "lowrank-")
	if failed != nil {
		return err
	}
	rescued := filepath.Join(folder, "rescued"+filepath.Ext(path))
	if save(rescued) != nil {
		_ = os.Remove(folder) // it is empty
		return err
	}
	return fmt.Errorf("%w; the result was saved as %s instead", err, rescued)
}
