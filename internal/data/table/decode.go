package table

import (
	"math"
	"strconv"
	"strings"
)

// A Span is a run of a row's features that come from one column.
type Span struct{ First, End int }

// Spans has one for each of the schema's columns.
func Spans(s *Schema) []Span {
	spans, at := make([]Span, len(s.Columns)), 0
	for i := range s.Columns {
		spans[i] = Span{at, at + s.Columns[i].features()}
		at = spans[i].End
	}
	return spans
}

// Title is a column's name, or its position if it has none.
func Title(c *Column) string {
	if c.Name == "" {
		return "column " + strconv.Itoa(c.Position)
	}
	return c.Name
}

// LabelTitle is [Title] for the label's column.
func LabelTitle(s *Schema) string { return Title(&Column{Name: s.Label, Position: s.LabelPosition}) }

// TypeOf is [Number], [Category] or [Date].
func TypeOf(c *Column) Type {
	switch {
	case c.isDate():
		return Date
	case c.isText():
		return Category
	}
	return Number
}

// A Facet is one quantity that a column's features stand for. A date has several, and other columns one.
type Facet struct {
	// Span counts from the column's first feature.
	Span
	// Part is "" or, for a date, the name of a [DatePart] without its ending.
	Part string
	// Decode undoes the encoding of the span's features. It gives a number in the user's unit, an index
	// among the column's Values, or a date's part. NaN stands for features that show no value.
	Decode func(features []float64) float64
}

// Facets lets an explanation speak of the user's values, given only features.
func Facets(c *Column) (facets []Facet) {
	if !c.isDate() {
		return []Facet{{Span{0, c.features()}, "", c.decode}}
	}
	for i, part := range c.Parts {
		name, ending, _ := strings.Cut(part.Name, "_")
		switch {
		case ending == "":
			facets = append(facets, Facet{Span{i, i + 1}, name, func(f []float64) float64 { return part.Mean + part.Scale*f[0] }})
		case ending == "asinh":
			facets = append(facets, Facet{Span{i, i + 1}, name, func(f []float64) float64 { return part.Mean + part.Scale*math.Sinh(f[0]) }})
		case ending == "sin" && i+1 < len(c.Parts):
			facets = append(facets, Facet{Span{i, i + 2}, name, func(f []float64) float64 { return decodeCycle(name, f[0], f[1]) }})
		}
	}
	return facets
}

func (c *Column) decode(features []float64) float64 {
	switch {
	case c.Coded:
		return features[0]
	case c.isText():
		for slot, feature := range features {
			if feature == 1 {
				return float64(slot)
			}
		}
		return math.NaN()
	case c.Squash > 0:
		return c.Mean + c.Scale*math.Sinh(features[0]*c.Squash)
	}
	return c.Mean + c.Scale*features[0]
}

// decodeCycle rounds away what float32 has done to the angle.
func decodeCycle(name string, sin, cos float64) float64 {
	for _, cycle := range cycles {
		if cycle.name == name && (sin != 0 || cos != 0) {
			turned := math.Round(1000*cycle.length*math.Atan2(sin, cos)/(2*math.Pi)) / 1000
			return math.Mod(turned+cycle.length, cycle.length)
		}
	}
	return math.NaN()
}

// FeaturesOf is the inverse of [Facet.Decode] for a column of numbers or of text. It is nil for an index that the values lack.
func FeaturesOf(c *Column, value float64) []float64 {
	switch {
	case !c.isText():
		return []float64{c.feature(value)}
	case value >= 0 && value < float64(len(c.Values)):
		return c.appendValue(nil, int(value), true)
	}
	return nil
}
