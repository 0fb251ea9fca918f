package model

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/gaggle/gaggle/internal/base/onnx"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/family"
)

// WriteONNX writes the model, with its preprocessing, as docs/export.md describes. The same model gives
// the same bytes. The notes tell of inputs that could not have their columns' names.
func (m *Model) WriteONNX(w io.Writer) (notes []string, err error) {
	weights, ok := m.weights.(family.Exporter)
	if !ok {
		return nil, fmt.Errorf("a %s model has no form in ONNX", m.weights.Kind())
	}
	g := new(onnx.Graph)
	prediction, probabilities := g.Reserve("prediction"), ""
	if !m.IsRegression() {
		probabilities = g.Reserve("probabilities")
	}
	row := table.Export(g, m.schema)
	outputs, err := weights.Export(row.Features)
	if err != nil {
		return nil, err
	}

	if outputs = outputs.Add(row.Faults); m.IsRegression() {
		g.Output(prediction, outputs.Squeeze(), onnx.Double)
		return row.Notes, g.Write(w, "gaggle")
	}
	// A row without probabilities gets the empty text, which follows the labels.
	labels := m.Labels()
	class := outputs.ReduceSum().IsNaN().Where(g.Ints(int64(len(labels))), outputs.ArgMax())
	g.Output(prediction, g.Strings(append(labels, "")).Gather(class.Squeeze()), onnx.String)
	g.Output(probabilities, outputs, onnx.Double, len(labels))
	list, err := json.Marshal(labels)
	if err != nil {
		return nil, err
	}
	g.Describe("labels", string(list))
	return row.Notes, g.Write(w, "gaggle")
}
