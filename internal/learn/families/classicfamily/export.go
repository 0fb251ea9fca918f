package classicfamily

import "github.com/gaggle/gaggle/internal/base/onnx"

func (w weights) Export(features onnx.Value) (onnx.Value, error) {
	return layer(layer(features, w.W, w.Hidden), w.V, w.Classes).Softmax(), nil
}

// layer takes a matrix whose first row is the bias.
func layer(x onnx.Value, matrix []float64, width int) onnx.Value {
	g := x.Graph()
	return x.MatMul(g.Matrix(matrix[width:], width)).Add(g.Doubles(matrix[:width]))
}
