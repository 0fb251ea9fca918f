package mlpfamily

import (
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/npz"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/mlp"
)

type weights struct {
	networks  []mlp.Network
	target    family.Target
	predictor *mlp.Predictor
	buffers   sync.Pool
}

type scratch struct{ in, out []float32 }

func newWeights(networks []mlp.Network, target family.Target) *weights {
	return &weights{networks: networks, target: target, predictor: mlp.NewPredictor(networks)}
}

// WeightsOf copies what a learner has learnt.
func WeightsOf(learner *mlp.Learner, target family.Target) family.Weights {
	return newWeights(learner.Networks(), target)
}

// manifest says which arrays a model file has.
type manifest struct {
	Networks int `json:"networks"`
	Layers   int `json:"layers"`
}

func (*weights) Kind() ml.Kind { return ml.MLP }

func (w *weights) Manifest() any { return manifest{len(w.networks), len(w.networks[0].Layers)} }

func (w *weights) Outputs() int { return outputs(w.networks[0]) }

func outputs(network mlp.Network) int { return network.Layers[len(network.Layers)-1].Out }

func (w *weights) Predict(features []float64, rows int, out []float64) {
	buffers, reused := w.buffers.Get().(*scratch)
	if !reused {
		buffers = new(scratch)
	}
	defer w.buffers.Put(buffers)
	buffers.in, buffers.out = appendConverted(buffers.in[:0], features), appendConverted(buffers.out[:0], out)
	if !w.target.IsNumber() {
		w.predictor.Probabilities(buffers.in, rows, buffers.out)
		appendConverted(out[:0], buffers.out)
		return
	}
	w.predictor.Values(buffers.in, rows, buffers.out)
	for i, value := range buffers.out[:rows] {
		out[i] = w.target.Bounded(w.target.Restored(float64(value)))
	}
}

func appendConverted[To, From float32 | float64](to []To, from []From) []To {
	for _, v := range from {
		to = append(to, To(v))
	}
	return to
}

func layerName(network, layer int) string { return fmt.Sprintf("net%d_layer%d", network, layer) }

// Store puts each layer's bias in row 0, as the classic model has it. float64 holds every float32 exactly.
func (w *weights) Store(archive *npz.Writer) {
	for n, network := range w.networks {
		for i, layer := range network.Layers {
			values := appendConverted(appendConverted(make([]float64, 0, (layer.In+1)*layer.Out), layer.B), layer.W)
			npz.Put(archive, layerName(n, i), mat.NewDense(layer.In+1, layer.Out, values))
		}
	}
}

func loadWeights(archive *npz.Reader, text []byte, schema *table.Schema) (family.Weights, error) {
	var described manifest
	if json.Unmarshal(text, &described) != nil || described.Networks < 1 || described.Layers < 1 {
		return nil, errors.New("it has no layers")
	}
	var networks []mlp.Network
	for n := range described.Networks {
		var network mlp.Network
		inputs := schema.Features()
		for i := range described.Layers {
			values, width, err := archive.Matrix(layerName(n, i), inputs+1)
			if err != nil {
				return nil, err
			}
			narrow := appendConverted(make([]float32, 0, len(values)), values)
			network.Layers = append(network.Layers, mlp.Layer{In: inputs, Out: width, B: narrow[:width], W: narrow[width:]})
			inputs = width
		}
		if networks = append(networks, network); inputs != outputs(networks[0]) {
			return nil, errors.New("its networks differ in their outputs")
		}
	}
	return newWeights(networks, schema.Target), nil
}
