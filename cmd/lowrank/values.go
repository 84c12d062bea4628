package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/output"
	"github.com/lowrank-go/lowrank/internal/plumbing/seeds"
	"github.com/lowrank-go/lowrank/train"
)

// value is a flag that is checked as it is parsed.
type value[V comparable] struct {
	target *V
	kind   string
	parse  func(text string) (V, error)
}

func (v value[V]) Type() string { return v.kind }

func (v value[V]) String() string {
	var zero V
	if *v.target == zero {
		return ""
	}
	return fmt.Sprint(*v.target)
}

func (v value[V]) Set(text string) (err error) {
	*v.target, err = v.parse(strings.TrimSpace(text))
	return err
}

// list is a flag that takes values separated by commas, or is repeated.
type list[V comparable] struct {
	one    value[V]
	target *[]V
}

func listOf[V comparable](one value[V], target *[]V) list[V] { return list[V]{one, target} }

func (l list[V]) Type() string   { return l.one.kind + ",..." }
func (l list[V]) String() string { return "" }

func (l list[V]) Set(text string) error {
	for item := range strings.SplitSeq(text, ",") {
		if err := l.one.Set(item); err != nil {
			return err
		}
		if !slices.Contains(*l.target, *l.one.target) {
			*l.target = append(*l.target, *l.one.target)
		}
	}
	return nil
}

func oneOf[S ~string](target *S, choices ...S) value[S] {
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return value[S]{target, "name", func(text string) (S, error) {
		if choice := S(strings.ToLower(text)); slices.Contains(choices, choice) {
			return choice, nil
		}
		return "", fmt.Errorf("use one of %s", strings.Join(names, ", "))
	}}
}

func atLeast(least int, target *int) value[int] {
	return value[int]{target, "int", func(text string) (int, error) {
		n, err := strconv.ParseInt(text, 10, 32)
		if err != nil || int(n) < least {
			return 0, fmt.Errorf("use a whole number from %d to %d", least, math.MaxInt32)
		}
		return int(n), nil
	}}
}

func number(target *float64, description string, allowed func(float64) bool) value[float64] {
	return value[float64]{target, "number", func(text string) (float64, error) {
		x, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsInf(x, 0) || !allowed(x) {
			return 0, errors.New("use a number " + description)
		}
		return x, nil
	}}
}

func positive(target *float64) value[float64] {
	return number(target, "above 0", func(x float64) bool { return x > 0 })
}

func notNegative(target *float64) value[float64] {
	return number(target, "of 0 or more", func(x float64) bool { return x >= 0 })
}

func power(target *float64) value[float64] {
	return number(target, "from -1 to 2, such as 0.5", func(x float64) bool { return x >= -1 && x <= 2 })
}

func fraction(target *float64) value[float64] {
	return number(target, "between 0 and 1, such as 0.2", func(x float64) bool { return x > 0 && x < 1 })
}

func share(target *float64) value[float64] {
	return number(target, "from 0 to below 1", func(x float64) bool { return x >= 0 && x < 1 })
}

// orAuto lets a rank be "auto".
func orAuto(rank value[int]) value[int] {
	return value[int]{rank.target, rank.kind, func(text string) (int, error) {
		if strings.EqualFold(text, "auto") {
			return train.AutoRank, nil
		}
		n, err := rank.parse(text)
		if share, _ := strconv.ParseFloat(text, 64); share > 0 && share < 1 {
			err = fmt.Errorf("%w, or auto; to keep that share of the variance, use train --center --energy %s", err, text)
		} else if err != nil {
			err = fmt.Errorf("%w, or auto", err)
		}
		return n, err
	}}
}

func count(target *int) value[int] { return atLeast(0, target) }

func boolean(target *bool) value[bool] { return value[bool]{target, "bool", strconv.ParseBool} }

// seedFlag holds a seed as settings do.
func seedFlag(target *uint64) value[uint64] {
	return value[uint64]{target, "uint", func(text string) (uint64, error) {
		seed, err := strconv.ParseUint(text, 0, 64)
		return seeds.Setting(seed), err
	}}
}

// then is a value of that kind that is handed to set.
func then[V comparable](kind func(*V) value[V], set func(V)) value[V] {
	v := kind(new(V))
	return value[V]{v.target, v.kind, func(text string) (V, error) {
		parsed, err := v.parse(text)
		set(parsed)
		return parsed, err
	}}
}

// sizes is a flag of whole numbers joined by x.
type sizes struct{ target *[]int }

func (s sizes) Type() string   { return "widths" }
func (s sizes) String() string { return label.Sizes(*s.target) }

func (s sizes) Set(text string) (err error) {
	*s.target, err = parseSizes(strings.TrimSpace(text))
	return err
}

func fileName(target *string, extensions ...string) value[string] {
	return value[string]{target, "file", func(path string) (string, error) {
		if !hasExtension(path, extensions...) && !slices.Contains(extensions, path) {
			return "", errors.New("end the name in " + extensions[0])
		}
		return path, nil
	}}
}

func tableName(target *string) value[string] {
	return fileName(target, ".csv", ".tsv", ".parquet", output.Stdout)
}

func byteSize(target *int64) value[int64] {
	return value[int64]{target, "size", func(text string) (int64, error) {
		n, err := humanize.ParseBytes(text)
		if err != nil || n == 0 || n > 1<<60 {
			return 0, errors.New("use a size such as 768MiB or 2GiB")
		}
		return int64(n), nil
	}}
}

// parseSizes reads whole numbers joined by x, or 0 for none.
func parseSizes(text string) (sizes []int, err error) {
	if text == "0" {
		return nil, nil
	}
	for part := range strings.SplitSeq(strings.NewReplacer("X", "x", "×", "x").Replace(text), "x") {
		size, err := strconv.ParseInt(strings.TrimSpace(part), 10, 32)
		if err != nil || size < 1 {
			return nil, errors.New("use whole numbers joined by x, such as 28x28")
		}
		sizes = append(sizes, int(size))
	}
	return sizes, nil
}
