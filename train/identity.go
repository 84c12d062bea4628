package train

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc64"
	"maps"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/raw"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/descent"
)

// identity is what a checkpoint must share with the run that resumes it: the JSON of its recipe, and of what that cannot say.
type identity map[string]json.RawMessage

func identityOf[V any](settings V) (id identity) {
	text, _ := json.Marshal(settings) // they are plain, finite values
	_ = json.Unmarshal(text, &id)
	return id
}

func (r *run) identity() identity {
	recipe := r.Plan.Recipe
	recipe.BatchSize = r.Plan.Asked.BatchSize // the position has the one that was chosen
	return identityOf(struct {
		model.Recipe
		Rank        int    `json:"rank"`
		LinearStart bool   `json:"linear_start"`
		Widen       bool   `json:"widening"`
		FixedRate   bool   `json:"given_rate"`
		MemoryLimit int64  `json:"memory_limit"`
		Processes   int    `json:"processes"`
		Init        string `json:"init"`
		OwnWeights  string `json:"weights"`
	}{
		recipe, r.Plan.Rank, r.Plan.LinearStart, r.Plan.Widen, r.Plan.Asked.LearningRate != 0,
		r.Source.Matrix.MemoryLimit(), r.Source.Processes.Size(), hashOf(r.Plan.Init), r.ownWeights(),
	})
}

// difference names the first setting in which now differs, or is empty.
func (id identity) difference(now identity) string {
	both := maps.Clone(now)
	maps.Copy(both, id)
	value := func(text json.RawMessage) string { return cmp.Or(string(text), "not set") }
	for _, key := range append([]string{"rank"}, slices.Sorted(maps.Keys(both))...) { // other defaults follow the rank
		if value(id[key]) != value(now[key]) {
			return fmt.Sprintf("%s was %s and is now %s", strings.ReplaceAll(key, "_", " "), value(id[key]), value(now[key]))
		}
	}
	return ""
}

// ownWeights lists the names and shapes of the weights, if a program defines a part of the graph.
func (r *run) ownWeights() string {
	if !r.Plan.OwnGraph() {
		return ""
	}
	outline, _ := descent.Outline(&r.Run, r.Source.Cols, r.Plan.Rank) // the optimiser reports a fault in them
	return fmt.Sprint(outline.Weights)
}

func hashOf(network *model.Autoencoder) string {
	if network == nil {
		return ""
	}
	return fmt.Sprintf("model %x",
		crc64.Checksum(raw.Bytes(kernel.FromGonum(network.Decoder).Contiguous().Data), crc64.MakeTable(crc64.ECMA)))
}

// fingerprint hashes the weighted matrix, once.
func (r *run) fingerprint() (string, error) {
	if r.checkpoints.fingerprint != "" {
		return r.checkpoints.fingerprint, nil
	}
	hash := crc64.New(crc64.MakeTable(crc64.ECMA))
	err := r.Source.Matrix.EachRow(func(_ int, columns []int32, values []float64) {
		for _, b := range [][]byte{raw.Bytes([]int64{int64(len(values))}), raw.Bytes(columns), raw.Bytes(values)} {
			_, _ = hash.Write(b) // a hash cannot fail
		}
	})
	if err != nil {
		return "", err
	}
	parts, err := processes.Gather(r.Source.Processes, fmt.Sprintf("%dx%d:%x", r.Source.Own, r.Source.Cols, hash.Sum64()))
	r.checkpoints.fingerprint = strings.Join(parts, " ")
	return r.checkpoints.fingerprint, err
}
