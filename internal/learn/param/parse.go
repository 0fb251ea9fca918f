package param

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

const maxLayers = 16

// Parse reads a value as it is typed after its flag. The result's type follows from [Definition.Type].
func (d Definition) Parse(text string) (any, error) {
	switch d.Type {
	case Integer:
		value, err := d.parseNumber(text)
		return int(value), err
	case Number:
		return d.parseNumber(text)
	case Sizes:
		return d.parseSizes(text)
	case Path:
		if d.Many {
			return parsePaths(text)
		}
	case Time:
		return parseTime(text)
	case Boolean:
		if value, err := strconv.ParseBool(text); err == nil {
			return value, nil
		}
		return nil, errors.New("must be true or false")
	case Choice:
		if !slices.Contains(d.Choices, text) {
			return nil, fmt.Errorf("must be %s, not %.40q", strings.Join(d.Choices, " or "), text)
		}
	}
	return text, nil
}

func parsePaths(text string) (paths []string, err error) {
	if !strings.HasPrefix(text, "[") {
		paths = []string{text}
	} else if json.Unmarshal([]byte(text), &paths) != nil {
		paths = []string{""}
	}
	if slices.Contains(paths, "") {
		return nil, errors.New("must be a path or an array of paths")
	}
	return paths, nil
}

func formatNumber(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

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

func (d Definition) parseSizes(text string) (sizes []int, err error) {
	if strings.Count(text, ",") >= maxLayers {
		return nil, fmt.Errorf("may have %d layers at most", maxLayers)
	}
	for part := range strings.SplitSeq(text, ",") {
		size, err := d.parseNumber(part)
		if err != nil {
			return nil, err
		}
		sizes = append(sizes, int(size))
	}
	return sizes, nil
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
