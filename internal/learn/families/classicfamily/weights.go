package classicfamily

import (
	"gonum.org/v1/gonum/mat"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/npz"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
)

type weights struct{ classic.Weights }

// WeightsOf copies what a learner has learnt.
func WeightsOf(learner *classic.Learner) family.Weights { return weights{learner.Weights()} }

func (weights) Kind() ml.Kind  { return ml.Classic }
func (weights) Manifest() any  { return nil }
func (w weights) Outputs() int { return w.Classes }

func (w weights) Predict(features []float64, rows int, out []float64) {
	for i := range rows {
		w.Probabilities(features[i*w.Features:][:w.Features], out[i*w.Classes:][:w.Classes])
	}
}

func (w weights) Store(archive *npz.Writer) {
	npz.Put(archive, "W", mat.NewDense(w.Features+1, w.Hidden, w.W))
	npz.Put(archive, "V", mat.NewDense(w.Hidden+1, w.Classes, w.V))
}

func loadWeights(archive *npz.Reader, _ []byte, schema *table.Schema) (family.Weights, error) {
	features := schema.Features()
	w, hidden, err := archive.Matrix("W", features+1)
	if err != nil {
		return nil, err
	}
	v, outputs, err := archive.Matrix("V", hidden+1)
	return weights{classic.Weights{Features: features, Hidden: hidden, Classes: outputs, V: v, W: w}}, err
}
