package table

import (
	"math"
	"slices"
)

// A Column is a column of numbers, which gives the one feature (x − Mean) / Scale,
// of text, which gives a feature of 0 or 1 for each of its Values, or of dates, which gives its Parts.
type Column struct {
	// Name is "" if the file had no header.
	Name string `json:"name"`
	// Position counts from 1.
	Position int     `json:"position"`
	Mean     float64 `json:"mean"`
	Scale    float64 `json:"scale"`
	// Fill stands for x in a missing cell.
	Fill   float64  `json:"fill"`
	Values []string `json:"values,omitempty"`
	// Shares are the features of a missing text cell: each value's share of the training rows,
	// or 0 where the cells were one value or missing.
	Shares []float64 `json:"shares,omitempty"`

	// Coded makes the column one feature: a number as it is, or a text's index among Values, which
	// are then in order of falling count. A missing cell and an unseen value give NaN.
	// Mean and Scale then only say where the training numbers lay: their median and its spread.
	Coded bool `json:"coded,omitempty"`
	// Squash, if set, makes a number's feature asinh((x − Mean) / Scale) / Squash.
	Squash float64 `json:"squash,omitempty"`
	// Parts are all 0 for a missing date, unless the column is Coded.
	Parts []DatePart `json:"parts,omitempty"`
	// DateOrder settles 3/4/2024, and is "" if training did not show it. DigitDates says that 20240403 is a date.
	DateOrder  Type `json:"date_order,omitempty"`
	DigitDates bool `json:"digit_dates,omitempty"`

	// Profile is kept only by a schema that needs version 2 anyway. No feature depends on it.
	Profile *Profile `json:"profile,omitempty"`
}

func (c *Column) isText() bool { return len(c.Values) > 0 }

func (c *Column) isDate() bool { return len(c.Parts) > 0 }

// isCheckbox recognises a column that has one value or is empty.
func (c *Column) isCheckbox() bool { return len(c.Shares) == 1 && c.Shares[0] == 0 }

func (c *Column) features() int {
	if c.Coded {
		return max(1, len(c.Parts))
	}
	return max(1, len(c.Values), len(c.Parts))
}

// isWhole reports whether a column that was read from a file can encode a cell.
func (c *Column) isWhole() bool {
	switch {
	case c.isDate():
		return len(c.Values)+len(c.Shares) == 0 && all(c.Parts, DatePart.isWhole) && slices.Contains([]Type{"", DayFirst, MonthFirst}, c.DateOrder)
	case c.Coded:
		return len(c.Shares) == 0 && c.Scale > 0
	}
	return len(c.Shares) == len(c.Values) && (c.isText() || c.Scale > 0 && c.Squash >= 0)
}

// isExtended reports whether the column uses a field that version 1 of a schema lacks. A reader of
// version 1 would encode its cells wrongly, so the schema and the model file then get version 2.
func (c *Column) isExtended() bool { return c.Coded || c.Squash != 0 || c.isDate() }

// feature is what a number becomes.
func (c *Column) feature(value float64) float64 {
	switch {
	case c.Coded:
		return value
	case c.Squash > 0:
		return math.Asinh((value-c.Mean)/c.Scale) / c.Squash
	}
	return (value - c.Mean) / c.Scale
}

// isTooFar reports whether a number's feature could overflow in a network.
func (c *Column) isTooFar(feature float64) bool { return !c.Coded && math.Abs(feature) > MaxFeature }

func (c *Column) appendMissing(features []float64) []float64 {
	switch {
	case c.Coded:
		for range c.features() {
			features = append(features, math.NaN())
		}
		return features
	case c.isDate():
		return append(features, make([]float64, len(c.Parts))...)
	case c.isText():
		return append(features, c.Shares...)
	}
	return append(features, c.feature(c.Fill))
}

// appendDate is given what [secondsOf] returns.
func (c *Column) appendDate(features []float64, seconds float64) []float64 {
	if math.IsNaN(seconds) {
		return c.appendMissing(features)
	}
	at := timeOf(seconds)
	for _, part := range c.Parts {
		features = append(features, part.feature(at))
	}
	return features
}

// appendValue appends the features of the value in this slot, or of one that training has not seen.
func (c *Column) appendValue(features []float64, slot int, seen bool) []float64 {
	switch {
	case c.Coded && seen:
		return append(features, float64(slot))
	case c.Coded:
		return append(features, math.NaN())
	}
	start := len(features)
	features = append(features, make([]float64, len(c.Values))...)
	if seen {
		features[start+slot] = 1
	}
	return features
}

// FixedFeatures is the number of a column's features if they are not scaled as a number's are, and else 0.
func FixedFeatures(c Column) int { return len(c.Values) + len(c.Parts) }

// Categories has, for each feature, the number of its codes, or 0 if it is a number.
func Categories(s *Schema) []int {
	var counts []int
	for i := range s.Columns {
		if c := &s.Columns[i]; c.Coded && c.isText() {
			counts = append(counts, len(c.Values))
		} else {
			counts = append(counts, make([]int, c.features())...)
		}
	}
	return counts
}
