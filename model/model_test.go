package model_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

func numbered(prefix string, n int) (labels []string) {
	for i := range n {
		labels = append(labels, prefix+strconv.Itoa(i))
	}
	return labels
}

func rowLabels(network *model.Autoencoder) (labels []string) {
	if network.Codes != nil {
		labels, _ = network.Codes.Labels()
	}
	return labels
}

func TestASavedModelEncodesItsTrainingRowsAsBefore(t *testing.T) {
	m := Must(Counts(Seeded(1), 60, 30, 12).WithLabels(numbered("r", 60), numbered("c", 30)))
	path := filepath.Join(t.TempDir(), "model")
	for _, weighting := range []data.Weighting{data.Raw, data.Binary, data.Log, data.TFIDF, data.PPMI} {
		for _, center := range []bool{false, true} {
			settings := &train.Settings{Weighting: weighting, Center: center}
			network := Must(train.Fit(t.Context(), m, 4, settings))
			OK(t, network.Remember(t.Context(), m))
			OK(t, network.Save(path))
			loaded := Must(model.Load(path))
			network.Training.Seconds, network.Training.HistorySeconds, network.Training.Advice = 0, nil, ""
			if got, want := Must(json.Marshal(loaded.Training)), Must(json.Marshal(network.Training)); !bytes.Equal(got, want) {
				t.Fatalf("loaded %s\nsaved  %s", got, want)
			}
			sameLabels := slices.Equal(loaded.ColumnLabels, network.ColumnLabels) && slices.Equal(rowLabels(loaded), rowLabels(network))
			if !sameLabels || !reflect.DeepEqual(loaded.Weights, network.Weights) || !reflect.DeepEqual(loaded.Transform, network.Transform) {
				t.Fatalf("loaded %+v\nsaved %+v", loaded, network)
			}

			weighted := Must(settings.Preparation().Prepare(m)).Weighted
			x := mat.DenseCopyOf(weighted)
			if center {
				x = Centred(x)
			}
			var codes mat.Dense
			codes.Mul(x, loaded.Encoder)
			Same(t, "codes", loaded.Codes, &codes, 1e-12)
			Same(t, "codes of two rows alone", Must(loaded.Encode(t.Context(), Must(m.SelectRows([]int{7, 8})))), codes.Slice(7, 9, 0, 4), 1e-12)
			Near(t, "error", SquaredDistance(weighted, Must(loaded.Reconstruct(t.Context(), m))), loaded.Training.Error, 1e-9)
		}
	}
}

// Every later release must load this file whole. It is tf-idf, centred, at rank 2, of these counts.
func TestModelOfFormatVersion1(t *testing.T) {
	counts := Must(Stored(Rows([]float64{3, 0, 1}, []float64{2, 0, 0}, []float64{3, 2, 0}), 0).WithLabels([]string{"a", "b", "c"}, []string{"x", "神", "z"}))
	network := Must(model.Load("testdata/v1.safetensors"))
	fresh := Must(train.Fit(t.Context(), counts, 2, &train.Settings{Method: train.SVD, Weighting: data.TFIDF, Center: true}))
	Same(t, "decoder", network.Decoder, fresh.Decoder, 1e-9)
	Same(t, "stored codes", network.Codes, Must(fresh.Encode(t.Context(), counts)), 1e-9)
	Same(t, "new codes", Must(network.Encode(t.Context(), counts)), network.Codes, 1e-12)
	Same(t, "singular values", Vector(network.SingularValues...), Vector(fresh.SingularValues...), 1e-9)
	if got := network.Training; got.Optimizer != "newton" || got.Seed != 1 || !got.Center || len(got.History) != got.EpochsRun ||
		strings.Join(slices.Concat(rowLabels(network), network.ColumnLabels), "") != "abcx神z" {
		t.Fatalf("%+v", network)
	}
}

func TestLabelsTooLongForTheHeaderSurvive(t *testing.T) {
	network, path := Must(model.Load("testdata/v1.safetensors")), filepath.Join(t.TempDir(), "model")
	rowLabels(network)[1] = strings.Repeat("x", 101<<20)
	OK(t, network.Save(path))
	if !slices.Equal(rowLabels(Must(model.Load(path))), rowLabels(network)) || len(rowLabels(network)[1]) == 1 {
		t.Fatal("the labels changed")
	}
}

func TestANetworkMadeByHandIsChecked(t *testing.T) {
	_, err := (&model.Autoencoder{}).Encode(t.Context(), Vector(1))
	Fails(t, err, "the network is empty")
	_, err = model.New(model.Recipe{}, 2, 1, map[string]*mat.Dense{"encoder": Vector(1), "decoder": Vector(1, 2)})
	Fails(t, err, "must both be 2 x 1")
}

func TestColumnsAreMatchedByLabel(t *testing.T) {
	network := Must(model.Load("testdata/v1.safetensors"))
	aligned, unknown, err := network.Align(Must(Stored(Vector(1, 9, 3), 0).WithLabels(nil, []string{"z", "new", "x"})))
	if OK(t, err); !slices.Equal(unknown, []string{"new"}) {
		t.Fatalf("unknown: %q", unknown)
	}
	Same(t, "row", aligned, Vector(3, 0, 1), 0)
	_, err = network.Encode(t.Context(), Vector(1, 2))
	Fails(t, err, "3 columns and the matrix 2")
	_, err = network.Encode(t.Context(), Must(Stored(Vector(1), 0).WithLabels(nil, []string{"new"})))
	Fails(t, err, "none of the matrix's columns")
}

func TestDamagedModelsAreRefused(t *testing.T) {
	whole := string(Must(os.ReadFile("testdata/v1.safetensors")))
	for length := 0; length < len(whole); length += 37 {
		_, err := model.Load(File(t, "model", whole[:length]))
		Fails(t, err, "truncated")
	}
	_, err := model.Load(File(t, "model", strings.Replace(whole, `"format_version":"1"`, `"format_version":"9"`, 1)))
	Fails(t, err, "version 9", "newer", "upgrade")
}

func FuzzLoad(f *testing.F) {
	f.Add(Must(os.ReadFile("testdata/v1.safetensors")))
	f.Fuzz(func(t *testing.T, contents []byte) {
		network, err := model.Load(File(t, "model", string(contents)))
		if err != nil {
			return
		}
		columns, _ := network.Encoder.Dims()
		if codes, err := network.Encode(t.Context(), mat.NewDense(1, columns, nil)); err == nil && codes.RawMatrix().Cols != network.Rank() {
			t.Fatal("the codes do not have the model's rank")
		}
	})
}

func TestLeverageIsTheSquaredLengthOfARowOfU(t *testing.T) {
	x := Random(Seeded(4), 30, 6, 1)
	var svd mat.SVD
	var u mat.Dense
	svd.Factorize(Centred(x), mat.SVDThin)
	svd.UTo(&u)
	network := Must(train.Fit(t.Context(), x, 2, &train.Settings{Bias: true}))
	for i, misfit := range Must(network.Misfits(t.Context(), x)) {
		Near(t, "leverage", misfit.Leverage, u.At(i, 0)*u.At(i, 0)+u.At(i, 1)*u.At(i, 1), 1e-4)
	}
}
