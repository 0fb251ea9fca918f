package autofamily

import (
	"github.com/gaggle/gaggle/internal/base/onnx"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/families/mlpfamily"
	"github.com/gaggle/gaggle/internal/learn/trees"
)

func (w *weights) Export(features onnx.Value) (onnx.Value, error) {
	byTrees, err := w.trees.Export(features)
	if err != nil || w.layout == nil {
		return byTrees, err
	}
	scaled := exportNarrow(features.Standardise(w.layout.Centres, w.layout.Spreads))
	cells, scores := placeCells(w.layout.Columns, scaled), make([]onnx.Value, len(w.networks))
	for i, state := range w.networks {
		lookups, network := w.layout.Unfold(state)
		scores[i] = mlpfamily.ExportScores(network, cells.inputs(lookups))
	}
	return w.blend.export(byTrees, onnx.Mean(scores), &w.trees.Frame), nil
}

// exportNarrow is [narrow]. It rounds as that does, since knots may be only a few roundings apart.
func exportNarrow(values onnx.Value) onnx.Value {
	far := float64(narrow(table.MaxMagnitude))
	// What Clip makes of NaN is up to the runtime.
	return values.IsNaN().Where(values, values.Clip(-far, far)).Cast(onnx.Float).Cast(onnx.Double)
}

// export is [blend.predict].
func (b blend) export(predictions, byNetworks onnx.Value, f *trees.Frame) onnx.Value {
	g, base := predictions.Graph(), baseOf(f)
	weighted := func(p part, scores onnx.Value) onnx.Value {
		shifts := make([]float64, len(base))
		for i := range shifts {
			shifts[i] = p.Shift * float64(base[i])
		}
		if scores = scores.Mul(g.Scalar(p.Slope)).Add(g.Doubles(shifts)); f.Classes > 0 {
			scores = scores.Softmax()
		}
		return scores.Mul(g.Scalar(p.Weight))
	}
	if f.Classes > 0 {
		return weighted(b[ofTrees], predictions.Log()).Add(weighted(b[ofNetworks], byNetworks))
	}
	byTrees := predictions.Standardise([]float64{f.Target.Mean}, []float64{f.Target.Scale})
	return table.ExportRestored(f.Target, weighted(b[ofTrees], byTrees).Add(weighted(b[ofNetworks], byNetworks)))
}
