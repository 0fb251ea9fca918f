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
	// embedding, if there is one, stands between the input and the first layer.
	embedding *embedding
	// dropout, if there is one, silences hidden units.
	dropout *dropout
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

func strideFor(cols int) int {
	// Rows a multiple of 256 bytes apart would share a few sets of the cache.
	stride := f32.Pad(cols)
	if stride%(4*f32.Lanes) == 0 {
		stride += f32.Lanes
	}
	return stride
}

func newMatrix(rows, cols int) f32.Matrix {
	stride := strideFor(cols)
	return f32.Matrix{Data: kernel.Aligned[float32](rows * stride), Rows: rows, Cols: f32.Pad(cols), Stride: stride}
}

func setOnes(values []float32) {
	for i := range values {
		values[i] = 1
	}
}

// newPass reads so many features, which are those of s unless an embedding is added.
func newPass(s shape, features, capacity int) *pass {
	p := &pass{shape: s, input: newMatrix(capacity, features), ones: make([]float32, f32.Pad(features))}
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
	if input := p.input.Corner(cols, p.input.Cols); p.embedding != nil {
		f32.Transpose(p.embedding.cells, input, p.ones)
		p.embedding.forward(p.units[0], cols)
	} else {
		f32.Transpose(p.units[0], input, p.ones)
		setOnes(p.units[0].Row(s.features())) // the padding of the input may have covered it
	}

	for l, weights := range layers {
		in, out := p.units[l].Corner(s[l]+1, cols), p.units[l+1].Corner(s[l+1], cols)
		if l < s.layers()-1 {
			f32.ProductReLU(out, weights.Transposed(), in)
			p.dropout.apply(out)
		} else {
			f32.Product(out, weights.Transposed(), in)
		}
	}
	return p.units[s.layers()].Corner(s.classes(), cols)
}

// A dropout zeroes random activations. It does not scale up the others: a
// predictor scales down the weights that read them.
type dropout struct {
	// draws is the mean number of times that an activation is drawn.
	draws  float32
	random *stream
}

// drawsFor leaves an activation undrawn with a chance of about 1-share. It is the
// start of the series of -ln(1-share), which unlike math.Log is the same on every machine.
func drawsFor(share float32) float32 {
	return share + float32(float32(share*share)*(0.5+share/3))
}

// apply draws the places to zero, which are far fewer than the places to keep.
func (d *dropout) apply(units f32.Matrix) {
	if d == nil {
		return
	}
	rows, cols := uint64(units.Rows), uint64(units.Cols)
	for range int(d.draws*float32(rows*cols)) / 2 {
		bits := d.random.source.Uint64()
		units.Data[int(bits>>48*rows>>16)*units.Stride+int(bits>>32&0xffff*cols>>16)] = 0
		units.Data[int(bits>>16&0xffff*rows>>16)*units.Stride+int(bits&0xffff*cols>>16)] = 0
	}
}
