package mlp

import (
	"github.com/gaggle/gaggle/ml/internal/kernel"
	"github.com/gaggle/gaggle/ml/internal/kernel/f32"
)

// A pass is the memory that takes a few examples through a network.
//
// Activations are held with one column for each example. A vector then spans
// examples, so the forward and the backward product both read the weights as
// they lie, one number at a time, and the weights are never transposed.
type pass struct {
	shape shape
	// input has one row for each example; callers fill it.
	input f32.Matrix
	// units[l] is the input of layer l, followed by a row of ones for the bias.
	// The last holds the scores of the classes.
	units []f32.Matrix
	ones  []float32
}

// passCapacity is how many examples a pass takes at once: enough to pay for
// reading the weights, and few enough to bound its memory and the time between
// two looks at the context.
func passCapacity(s shape) int {
	const most, valueBudget, productBudget = 128, 1 << 21, 1 << 27
	values := 0
	for _, width := range s {
		values += f32.Pad(width)
	}
	return f32.Pad(max(1, min(most, valueBudget/values, productBudget/s.parameters())))
}

func newMatrix(rows, cols int) f32.Matrix {
	// Rows a multiple of 256 bytes apart would share a few sets of the cache.
	stride := f32.Pad(cols)
	if stride%(4*f32.Lanes) == 0 {
		stride += f32.Lanes
	}
	return f32.Matrix{Data: kernel.Aligned[float32](rows * stride), Rows: rows, Cols: f32.Pad(cols), Stride: stride}
}

func setOnes(values []float32) {
	for i := range values {
		values[i] = 1
	}
}

func newPass(s shape, capacity int) *pass {
	p := &pass{shape: s, input: newMatrix(capacity, s.features()), ones: make([]float32, f32.Pad(s.features()))}
	setOnes(p.ones)
	for _, width := range s {
		units := newMatrix(f32.Pad(width)+1, capacity)
		setOnes(units.Row(width))
		p.units = append(p.units, units)
	}
	return p
}

func (p *pass) capacity() int { return p.input.Rows }

// forward returns the scores of the first n examples of the input, with a row
// for each class. Columns past n are padding.
func (p *pass) forward(layers []f32.Matrix, n int) f32.Matrix {
	s, cols := p.shape, f32.Pad(n)
	for i := n; i < cols; i++ {
		clear(p.input.Row(i))
	}
	f32.Transpose(p.units[0], p.input.Corner(cols, p.input.Cols), p.ones)
	setOnes(p.units[0].Row(s.features())) // the padding of the input may have covered it

	for l, weights := range layers {
		in, out := p.units[l].Corner(s[l]+1, cols), p.units[l+1].Corner(s[l+1], cols)
		if l < s.layers()-1 {
			f32.ProductReLU(out, weights.Transposed(), in)
		} else {
			f32.Product(out, weights.Transposed(), in)
		}
	}
	return p.units[s.layers()].Corner(s.classes(), cols)
}
