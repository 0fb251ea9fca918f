package mlp

import (
	"math"

	"github.com/gaggle/gaggle/ml/internal/kernel/f32"
)

// The parts of the training rule that no [Recipe] changes. Nodes apply them
// too, so a change to any but initialise needs a new version of the task.

// maxGradient bounds the length of one example's gradient. Ordinary examples
// seldom reach it; an outlier cannot throw the weights further than this.
const maxGradient = 15

// layerRate is a layer's share of the learning rate. A step moves a unit in
// proportion to its input's squared length, which for standardised features
// is their number.
func (s shape) layerRate(layer int) float32 {
	switch layer {
	case 0:
		return min(2, 32/float32(s.features()))
	case s.layers() - 1:
		return 0.5
	default:
		return 1
	}
}

// progress is how far the schedule has come at the start of a step.
func progress(step, steps int) float32 {
	return min(1, float32(step)/float32(max(1, steps)))
}

// schedule gives the shares of the learning rate and of the noise. The rate
// warms up, holds, and falls in a line to zero. The noise falls with it, but
// not all the way, so that the last steps can place sharp boundaries.
func schedule(progress float32) (eta, noise float32) {
	const warmUp, coolDown, lastNoise = 0.07, 0.4, 0.3
	cooling := max(0, min(1, (1-progress)/coolDown))
	return min(cooling, 0.15+progress/warmUp), lastNoise + float32((1-lastNoise)*cooling)
}

// initialise draws uniform weights, and leaves the biases at zero. Later layers
// follow Glorot and Bengio. The first starts small where features are many:
// training never unlearns a random weight in a direction that its rows lack.
func initialise(layers []f32.Matrix, random *stream) {
	for l, layer := range layers {
		in := layer.Rows - 1
		deviation := math.Sqrt(2 / float64(in+layer.Cols))
		switch {
		case l == 0:
			deviation = min(0.15, 2.4/float64(in))
		case l < len(layers)-1:
			deviation *= 1.3 // makes up for most of what the ReLU drops
		}
		bound := float32(math.Sqrt(3) * deviation)
		for i := range in * layer.Cols {
			layer.Data[i] = bound * random.signed()
		}
	}
}

// The learning rates of an embedding's scales and tables, as multiples of the layers'.
const scaleRate, tableRate = 8, 2

// tableCount is how many learned inputs a column gives: more, the more values it
// tells apart. Stored weights depend on it.
func (c Column) tableCount() int {
	switch {
	case c.Categories > 0:
		return min(max(1, c.Categories-1), 4+c.Categories/6, 8)
	case len(c.Knots) > 2:
		return min(len(c.Knots)/3, 4)
	case c.Missing:
		return 1
	default:
		return 0
	}
}

// initialiseEmbedded draws uniform weights as He and others do, and leaves the last
// layer at zero. Inputs start as flags for a few categories, and for missing cells
// where training has seen some.
func initialiseEmbedded(l layout, layers []f32.Matrix, tables []float32, random *stream) {
	for _, layer := range layers[:len(layers)-1] {
		in := layer.Rows - 1
		bound := float32(math.Sqrt(6 / float64(in)))
		for i := range in * layer.Cols {
			layer.Data[i] = bound * random.signed()
		}
	}
	for _, column := range l.columns {
		bound := float32(0.3)
		if column.isNumber() {
			bound = float32(0.5 / math.Sqrt(float64(len(column.Knots))))
		}
		for t := range column.tables {
			table := column.table(tables, t)
			for k := range column.entries - 1 {
				table[k] = bound * random.signed()
			}
			if !column.isNumber() && column.Categories <= column.tables+1 {
				clear(table)
				table[column.Categories-1-t] = 1
			}
			if column.Missing && t == 0 {
				table[column.entries-1] = -1
			}
		}
	}
}
