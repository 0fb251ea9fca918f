package mlpfamily

import (
	"github.com/gaggle/gaggle/internal/base/onnx"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/ml/mlp"
)

func (w *weights) Export(features onnx.Value) (onnx.Value, error) {
	// An [mlp.Predictor] cuts its inputs down to this.
	const bound = 1e15
	inputs, answers := features.Clip(-bound, bound), make([]onnx.Value, len(w.networks))
	for i, network := range w.networks {
		if answers[i] = ExportScores(network, inputs); !w.target.IsNumber() {
			answers[i] = answers[i].Softmax()
		}
	}
	if w.target.IsNumber() {
		return table.ExportRestored(w.target, onnx.Mean(answers)), nil
	}
	return onnx.Mean(answers), nil
}

// ExportScores adds a network's layers to a graph.
func ExportScores(network mlp.Network, x onnx.Value) onnx.Value {
	for i, layer := range network.Layers {
		if i > 0 {
			x = x.Relu()
		}
		x = x.Dense(layer.W, layer.B)
	}
	return x
}
