package model_test

import (
	"bytes"
	"errors"
	"reflect"
	"testing"

	"github.com/lowrank-go/lowrank/data"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

func TestStreamsReadBackAndTheirErrorsHaveKinds(t *testing.T) {
	network := Must(train.Fit(t.Context(), Counts(Seeded(1), 20, 10, 3), 2, nil))
	var file, vectors bytes.Buffer
	OK(t, network.Write(&file))
	whole := file.Bytes()
	Same(t, "decoder", Must(model.Read(&file)).Decoder, network.Decoder, 0)
	for kind, contents := range map[error][]byte{model.ErrDamaged: whole[:len(whole)-3], model.ErrOtherKind: []byte("a,b\n1,2\n3,4\n")} {
		if _, err := model.Read(bytes.NewReader(contents)); !errors.Is(err, kind) {
			t.Errorf("got %v, want %v", err, kind)
		}
	}
	if _, err := network.Encode(t.Context(), Vector(1, 2)); !errors.Is(err, data.ErrMismatch) {
		t.Errorf("a row of another width gave %v", err)
	}
	want := network.ColumnVectors(1)
	OK(t, want.Write(&vectors, ".bin"))
	if got := Must(model.ReadVectors(&vectors)); !reflect.DeepEqual(got, want) {
		t.Errorf("the vectors came back as %v", got)
	}
}
