package train

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// option is a setting that was given, with what its tags in model.Recipe say.
type option struct {
	field, name, needs, bounds string
	value                      reflect.Value
}

func given(s *Settings) (options []option) {
	for field, value := range reflect.ValueOf(s).Elem().Fields() {
		emptyList := value.Kind() == reflect.Slice && value.Len() == 0
		if !field.IsExported() || value.IsZero() || emptyList {
			continue
		}
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		name := cmp.Or(field.Tag.Get("called"), strings.ReplaceAll(key, "_", " "))
		options = append(options, option{field.Name, name, field.Tag.Get("needs"), field.Tag.Get("range"), value})
	}
	return options
}

func checkRanges(s *Settings) error {
	for _, o := range given(s) {
		var x float64
		switch number := reflect.Indirect(o.value); {
		case number.CanFloat():
			x = number.Float()
		case number.CanInt():
			x = float64(number.Int())
		}
		switch {
		case o.bounds == "signed", o.bounds == "or none" && x == NoExtraUnits:
		case o.bounds == "share" && !(x >= 0 && x < 1):
			return fault.Settingf("the %s must be from 0 to below 1", o.name)
		case !(x >= 0) || math.IsInf(x, 0):
			return fault.Settingf("the %s must be finite and not negative", o.name)
		}
	}
	outOfRange := func(units int) bool { return units < 1 || units > mostUnits }
	switch {
	case len(s.Layers) > mostLayers || slices.ContainsFunc(s.Layers, outOfRange):
		return fault.Settingf("there may be %d layers, each of 1 to %d units", mostLayers, mostUnits)
	case s.Penalty != nil && *s.Penalty >= 1e12:
		return fault.Settingf("the penalty must be from 0 to 1e12")
	case s.Neighbors > mostNeighbors:
		return fault.Settingf("a column may have 0 to %d neighbours", mostNeighbors)
	}
	return nil
}

// offers says which of the needs of settings a run meets.
func offers(p *stage.Plan) map[string]bool {
	takes, rule := p.Trainer.Takes, p.Trainer.Rule
	layered := takes.Architecture && p.Form.Stacked
	dropsUnits := p.Form.Quadratic && !p.Form.FixedAxes && (!takes.Gradients || p.LinearStart || p.Form.TwoMatrices && !p.RawWeights)
	return map[string]bool{
		"":             true,
		"optimizer":    optimizers[p.Trainer.Name].Name != "",
		"epochs":       takes.Epochs,
		"checkpoint":   takes.Checkpoint || p.Checkpoint.Path == "",
		"layers":       layered,
		"axes":         layered && !p.Sparse() && !p.Form.FixedAxes,
		"extra units":  takes.ExtraUnits && (dropsUnits || p.ExtraUnits == NoExtraUnits),
		"l2":           takes.L2,
		"gradients":    takes.Gradients,
		"rule":         rule != nil,
		"momentum":     rule != nil && rule.Momentum != 0,
		"random start": takes.Gradients && !p.StartsTrained() && !p.Sparse(),
		"start":        len(p.Layers) > 0 && p.Init == nil,
		"dropout":      takes.Gradients || takes.Denoising,
		"denoising":    takes.Denoising,
		"variational":  p.Variational,
		"nonnegative":  layered || takes.Nonnegative,
	}
}

// checkOptions refuses the first setting that the run would ignore, and says what would not.
func checkOptions(s *Settings) error {
	p, options := draft(s), given(s)
	offered := offers(p)
	i := slices.IndexFunc(options, func(o option) bool { return !offered[o.needs] })
	if i < 0 {
		return nil
	}
	unused := options[i]
	var takers []model.Optimizer
	other := *s
	for _, other.Optimizer = range Optimizers() {
		if offers(draft(&other))[unused.needs] {
			takers = append(takers, other.Optimizer)
		}
	}
	subject, name, cure := p.Trainer.Subject, unused.name, ""
	if takers != nil {
		cure = ", or choose the optimizer " + label.Alternatives(takers)
	} else if p.Trainer.Rule != nil {
		subject += ", with this network and loss,"
	}
	if unused.needs == "dropout" || unused.needs == "denoising" {
		name += wording.Sprintf(" without Settings.Loss=denoising")
	}
	if unused.needs == "variational" {
		name += wording.Sprintf(" without Settings.Variational")
	}
	err := fault.Settingf("%s needs no %s; leave it out%s", subject, name, cure)
	return &fault.Unused{Field: unused.field, Err: err}
}
