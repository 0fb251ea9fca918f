package model

import (
	"gonum.org/v1/gonum/mat"

	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
)

type classicWeights struct{ classic.Weights }

func (classicWeights) kind() ml.Kind { return ml.Classic }

func (w classicWeights) probabilities(features []float64, rows int, out []float64) {
	for i := range rows {
		w.Probabilities(features[i*w.Features:][:w.Features], out[i*w.Classes:][:w.Classes])
	}
}

func (w classicWeights) store(archive *archiveWriter) {
	put(archive, "W", mat.NewDense(w.Features+1, w.Hidden, w.W))
	put(archive, "V", mat.NewDense(w.Hidden+1, w.Classes, w.V))
}

func loadClassic(archive *archiveReader, features, classes int) (weights, error) {
	w, hidden, err := archive.matrix("W", features+1)
	if err != nil {
		return nil, err
	}
	v, outputs, err := archive.matrix("V", hidden+1)
	if err != nil {
		return nil, err
	}
	return classicWeights{classic.Weights{Features: features, Hidden: hidden, Classes: classes, V: v, W: w}}, checkOutputs(outputs, classes)
}
