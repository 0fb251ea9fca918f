package family

import "github.com/gaggle/gaggle/internal/base/onnx"

// An Exporter is [Weights] that can be written as ONNX.
type Exporter interface {
	// Export adds to a graph what [Weights.Predict] does. It takes and returns a matrix of doubles.
	Export(features onnx.Value) (onnx.Value, error)
}
