package table

import (
	"fmt"
	"math"

	"github.com/gaggle/gaggle/internal/base/onnx"
	"github.com/gaggle/gaggle/internal/data/text"
)

// Exported is [Schema.Encode] as part of an ONNX graph.
type Exported struct {
	// Features is a matrix of doubles.
	Features onnx.Value
	// Faults is a column of zeros, with NaN for each row that gaggle would refuse.
	Faults onnx.Value
	// Notes tell of inputs that could not have their columns' names.
	Notes []string
}

// Export gives a graph an input for each column. The graph must have no values yet.
func Export(g *onnx.Graph, s *Schema) Exported {
	inputs, notes := exportInputs(g, s.Columns)
	e, markers := exporter{graph: g}, newMarkers(s.Missing)
	for start, end := 0, 0; start < len(inputs); start = end {
		end++
		switch c := &s.Columns[start]; {
		case c.isText():
			e.addText(c, inputs[start], s.Reading)
		case c.isDate():
			e.addDate(c, inputs[start], markers)
		default:
			// Neighbours that are encoded alike share their operators, which keeps the graph of a wide table small.
			for end < len(inputs) && c.isNumberLike(&s.Columns[end]) {
				end++
			}
			e.addNumbers(s.Columns[start:end], onnx.Concat(inputs[start:end]...), markers)
		}
	}
	faults := g.Scalar(0)
	if e.refused != nil {
		faults = onnx.Concat(e.refused...).Where(g.Scalar(math.NaN()), faults).ReduceSum()
	}
	return Exported{onnx.Concat(e.features...), faults, notes}
}

func exportInputs(g *onnx.Graph, columns []Column) (inputs []onnx.Value, notes []string) {
	names := make([]string, len(columns))
	// A name that is free goes to its column before any is made up.
	for i, c := range columns {
		if c.Name != "" && !g.IsReserved(c.Name) {
			names[i] = g.Reserve(c.Name)
		}
	}
	for i, c := range columns {
		switch {
		case c.Name == "":
			names[i] = g.Reserve(fmt.Sprint("column_", c.Position))
		case names[i] == "":
			names[i] = g.Reserve(c.Name)
			notes = append(notes, fmt.Sprintf("the input for column %s is named %s, since an output has its name", text.Quote(c.Name), text.Quote(names[i])))
		}
		element := onnx.Double
		if c.isText() {
			element = onnx.String
		}
		inputs = append(inputs, g.Input(names[i], element))
	}
	if columns[0].Name == "" {
		notes = append(notes, fmt.Sprintf("the columns have no names, so the inputs are named by position, from %s", names[0]))
	}
	return inputs, notes
}

// isNumberLike reports whether other holds numbers, and [Column.feature] takes the same steps for both.
func (c *Column) isNumberLike(other *Column) bool {
	return !other.isText() && !other.isDate() && c.Coded == other.Coded && (c.Squash > 0) == (other.Squash > 0)
}

// An exporter collects matrices, each for some columns.
type exporter struct {
	graph *onnx.Graph
	// refused are booleans.
	features, refused []onnx.Value
}

// isMissing finds NaN and the markers.
func (e *exporter) isMissing(cells onnx.Value, markers []float64) onnx.Value {
	missing := cells.IsNaN()
	for _, marker := range markers {
		missing = missing.Or(cells.Equal(e.graph.Scalar(marker)))
	}
	return missing
}

func (e *exporter) addNumbers(columns []Column, cells onnx.Value, markers markers) {
	var fills, means, scales, squashes []float64
	for _, c := range columns {
		fills, means, scales, squashes = append(fills, c.Fill), append(means, c.Mean), append(scales, c.Scale), append(squashes, c.Squash)
	}
	missing, limit := e.isMissing(cells, markers.numbers), float64(MaxFeature)
	if columns[0].Coded {
		cells, limit = missing.Where(e.graph.Scalar(math.NaN()), cells), math.MaxFloat64
	} else {
		cells = missing.Where(e.graph.Doubles(fills), cells).Standardise(means, scales)
		if columns[0].Squash > 0 {
			cells = cells.Asinh().Div(e.graph.Doubles(squashes))
		}
	}
	e.features, e.refused = append(e.features, cells), append(e.refused, cells.Abs().Greater(e.graph.Scalar(limit)))
}

// ExportRestored is [Target.Restored] and then [Target.Bounded], in a graph.
func ExportRestored(t Target, standardised onnx.Value) onnx.Value {
	g := standardised.Graph()
	return standardised.Mul(g.Scalar(t.Scale)).Plus(g.Scalar(t.Mean)).Clip(t.Lowest, t.Highest)
}
