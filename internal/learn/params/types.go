package params

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gaggle/gaggle/ml"
)

// field binds a definition to the place in Params that its parsed value goes to.
func field[T comparable](d Definition, at func(*Params) *T, parse func(string) (T, error)) Definition {
	d.set = func(p *Params, text string) error {
		value, err := parse(text)
		if err == nil {
			*at(p) = value
		}
		return err
	}
	d.given = func(p *Params) bool {
		var zero T
		return *at(p) != zero
	}
	return d
}

func pointerTo[T int | float64](parse func(string) (T, error)) func(string) (*T, error) {
	return func(text string) (*T, error) {
		value, err := parse(text)
		return &value, err
	}
}

func ranged(name string, kind Type, usage string, least, most float64) Definition {
	d := Definition{Name: name, Type: kind, Usage: usage, Min: &least}
	if most < math.MaxFloat64 {
		d.Max = &most
	}
	return d
}

func (d Definition) parseNumber(text string) (float64, error) {
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	kind, valid := "a number", err == nil && !math.IsInf(value, 0) && value >= *d.Min
	if d.Type != Number {
		kind, valid = "a whole number", valid && value == math.Trunc(value)
	}
	switch {
	case d.Max == nil && !valid:
		return 0, fmt.Errorf("must be %s of %s or more, not %.40q", kind, formatNumber(*d.Min), text)
	case d.Max != nil && (!valid || value > *d.Max):
		return 0, fmt.Errorf("must be %s from %s to %s, not %.40q", kind, formatNumber(*d.Min), formatNumber(*d.Max), text)
	}
	return value, nil
}

func (d Definition) parseInteger(text string) (int, error) {
	value, err := d.parseNumber(text)
	return int(value), err
}

// integer starts at 1, so that 0 can stand for the default. The optional kinds start at 0.
func integer(name, usage string, most float64, at func(*Params) *int) Definition {
	d := ranged(name, Integer, usage, 1, most)
	return field(d, at, d.parseInteger)
}

func optionalInteger(name, usage string, most float64, at func(*Params) **int) Definition {
	d := ranged(name, Integer, usage, 0, most)
	return field(d, at, pointerTo(d.parseInteger))
}

func number(name, usage string, least, most float64, at func(*Params) *float64) Definition {
	d := ranged(name, Number, usage, least, most)
	return field(d, at, d.parseNumber)
}

func optionalNumber(name, usage string, most float64, at func(*Params) **float64) Definition {
	d := ranged(name, Number, usage, 0, most)
	return field(d, at, pointerTo(d.parseNumber))
}

func sizes(name, usage string, at func(*Params) *[]int) Definition {
	d := ranged(name, Sizes, usage, 1, maxWidth)
	d.given = func(p *Params) bool { return len(*at(p)) > 0 }
	d.set = func(p *Params, text string) error {
		if strings.Count(text, ",") >= maxLayers {
			return fmt.Errorf("may have %d layers at most", maxLayers)
		}
		var layers []int
		for part := range strings.SplitSeq(text, ",") {
			size, err := d.parseInteger(part)
			if err != nil {
				return err
			}
			layers = append(layers, size)
		}
		*at(p) = layers
		return nil
	}
	return d
}

func text(name string, kind Type, usage string, at func(*Params) *string) Definition {
	return field(Definition{Name: name, Type: kind, Usage: usage}, at, func(text string) (string, error) { return text, nil })
}

func model(usage string) Definition {
	d := Definition{Name: "model", Type: Choice, Usage: usage, Choices: []string{string(ml.Classic), string(ml.MLP)}}
	return field(d, func(p *Params) *ml.Kind { return &p.Model }, func(text string) (ml.Kind, error) {
		if !slices.Contains(d.Choices, text) {
			return "", fmt.Errorf("must be %s, not %.40q", strings.Join(d.Choices, " or "), text)
		}
		return ml.Kind(text), nil
	})
}

func boolean(name, usage string, at func(*Params) *bool) Definition {
	return field(Definition{Name: name, Type: Boolean, Usage: usage}, at, func(text string) (bool, error) {
		value, err := strconv.ParseBool(text)
		if err != nil {
			return false, errors.New("must be true or false")
		}
		return value, nil
	})
}

func moment(name, usage string, at func(*Params) *time.Time) Definition {
	return field(Definition{Name: name, Type: Time, Usage: usage}, at, parseTime)
}

// parseTime takes a time without a zone as local, and a duration as that long ago.
func parseTime(text string) (time.Time, error) {
	if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		return time.Now().Add(-ago).Round(0), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if parsed, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), time.Local); err == nil {
			return parsed, nil
		}
	}
	return time.Time{}, fmt.Errorf("must be a time such as 2026-01-31, 2026-01-31T09:30:00Z or 2h, not %.40q", text)
}
