package model

import (
	"errors"
	"fmt"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/mlp"
)

type mlpWeights struct {
	networks  []mlp.Network
	predictor *mlp.Predictor
	buffers   sync.Pool
}

type mlpBuffers struct{ in, out []float32 }

func newMLPWeights(networks []mlp.Network) *mlpWeights {
	return &mlpWeights{networks: networks, predictor: mlp.NewPredictor(networks)}
}

func (*mlpWeights) kind() ml.Kind { return ml.MLP }

func (w *mlpWeights) probabilities(features []float64, rows int, out []float64) {
	buffers, reused := w.buffers.Get().(*mlpBuffers)
	if !reused {
		buffers = new(mlpBuffers)
	}
	defer w.buffers.Put(buffers)
	buffers.in, buffers.out = appendConverted(buffers.in[:0], features), appendConverted(buffers.out[:0], out)
	w.predictor.Probabilities(buffers.in, rows, buffers.out)
	appendConverted(out[:0], buffers.out)
}

func appendConverted[To, From float32 | float64](to []To, from []From) []To {
	for _, v := range from {
		to = append(to, To(v))
	}
	return to
}

func layerName(network, layer int) string { return fmt.Sprintf("net%d_layer%d", network, layer) }

// store puts each layer's bias in row 0, as the classic model has it. float64 holds every float32 exactly.
func (w *mlpWeights) store(archive *archiveWriter) {
	for n, network := range w.networks {
		for i, layer := range network.Layers {
			values := appendConverted(appendConverted(make([]float64, 0, (layer.In+1)*layer.Out), layer.B), layer.W)
			put(archive, layerName(n, i), mat.NewDense(layer.In+1, layer.Out, values))
		}
	}
}

func loadMLP(archive *archiveReader, described manifest, features, classes int) (weights, error) {
	if described.Networks < 1 || described.Layers < 1 {
		return nil, errors.New("it has no layers")
	}
	var networks []mlp.Network
	for n := range described.Networks {
		var network mlp.Network
		inputs := features
		for i := range described.Layers {
			values, outputs, err := archive.matrix(layerName(n, i), inputs+1)
			if err != nil {
				return nil, err
			}
			narrow := appendConverted(make([]float32, 0, len(values)), values)
			network.Layers = append(network.Layers, mlp.Layer{In: inputs, Out: outputs, B: narrow[:outputs], W: narrow[outputs:]})
			inputs = outputs
		}
		if err := checkOutputs(inputs, classes); err != nil {
			return nil, err
		}
		networks = append(networks, network)
	}
	return newMLPWeights(networks), nil
}
