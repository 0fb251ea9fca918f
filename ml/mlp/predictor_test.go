package mlp

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPredictorAveragesNetworksOfAnyShape(t *testing.T) {
	const rows, features, classes = 150, 18, 5
	tasks := []*Task{steadyTask(shape{features, 20, 3, classes}, 1), steadyTask(shape{features, classes}, 1)}
	var networks []Network
	for _, task := range tasks {
		networks = append(networks, task.shape.network(task.weights))
	}
	p, data, out := NewPredictor(networks), clouds(1, rows, features, classes), make([]float32, rows*classes)
	p.Probabilities(data.x, rows, out)

	for i := range rows {
		x, _ := data.Row(i)
		want, alone := make([]float64, classes), make([]float32, classes)
		for _, task := range tasks {
			for class, probability := range naiveProbabilities(task.shape, widen(task.weights), x) {
				want[class] += probability / 2
			}
		}
		p.Probabilities(x, 1, alone)
		require.InDeltaSlice(t, want, widen(alone), 1e-5)
		require.Equal(t, alone, out[i*classes:][:classes])
	}
}

func TestLayersAreInByOut(t *testing.T) {
	out := make([]float32, 3)
	NewPredictor([]Network{{Layers: []Layer{{In: 2, Out: 3, W: []float32{0, 0, 0, 0, 1, 0}, B: []float32{0, 0, math.Ln2}}}}}).
		Probabilities([]float32{9, float32(math.Log(5))}, 1, out)
	require.InDeltaSlice(t, []float32{0.125, 0.625, 0.25}, out, 1e-6)
}

func TestAbsurdFeaturesStillGiveProbabilities(t *testing.T) {
	task := steadyTask(shape{3, 40, 40, 2}, 1)
	out := make([]float32, 2)
	NewPredictor([]Network{task.shape.network(task.weights)}).
		Probabilities([]float32{math.MaxFloat32, float32(math.Inf(-1)), 0}, 1, out)
	require.InDelta(t, 1, out[0]+out[1], 1e-6)
}

func TestNewPredictorRefusesInconsistentNetworks(t *testing.T) {
	layer := func(in, out int) Layer { return Layer{in, out, make([]float32, in*out), make([]float32, out)} }
	for name, networks := range map[string][]Network{
		"none":          nil,
		"no layers":     {{}},
		"no units":      {{[]Layer{layer(2, 0)}}},
		"broken chain":  {{[]Layer{layer(2, 3), layer(4, 2)}}},
		"short weights": {{[]Layer{{2, 2, make([]float32, 3), make([]float32, 2)}}}},
		"other classes": {{[]Layer{layer(2, 3)}}, {[]Layer{layer(2, 4)}}},
	} {
		require.Panics(t, func() { NewPredictor(networks) }, name)
	}
}
