package train

import (
	"reflect"
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	. "github.com/lowrank-go/lowrank/internal/testkit"
)

// change gives a zero field another value.
func change(field reflect.Value) {
	switch field.Kind() {
	case reflect.Bool:
		field.SetBool(true)
	case reflect.Int, reflect.Uint64, reflect.Float64:
		field.Set(reflect.ValueOf(3).Convert(field.Type()))
	case reflect.String:
		field.SetString("other")
	case reflect.Slice:
		field.Set(reflect.MakeSlice(field.Type(), 1, 1))
	case reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
	}
}

func TestEverySettingIsPartOfACheckpointsIdentity(t *testing.T) {
	// These change no result, or are known by their names and weights; see TestOwnPartsResumeToTheSameBytesOnAnyThreads.
	apart := []string{
		"Checkpoint", "Monitor", "ExactHistory", "OnEpoch", "OnNotice",
		"Init", "Network", "Code", "LossDefinition", "LossFunc", "Rule", "Solver",
	}
	source, _, err := batch.Prepare(Vector(1, 2), data.Preparation{})
	OK(t, err)
	of := func(s Settings) identity {
		r := &run{}
		r.Source, r.Plan.Recipe, r.Plan.Asked = source, s, s
		return r.identity()
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Settings]()) {
		if !field.IsExported() || slices.Contains(apart, field.Name) {
			continue
		}
		var changed Settings
		change(reflect.ValueOf(&changed).Elem().FieldByIndex(field.Index))
		if of(Settings{}).difference(of(changed)) == "" {
			t.Errorf("a checkpoint would resume under another %s", field.Name)
		}
	}
}
