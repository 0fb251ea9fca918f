package mlp

import (
	"github.com/gaggle/gaggle/ml/internal/kernel"
	"github.com/gaggle/gaggle/ml/internal/kernel/f32"
)

// padded holds one number for each weight of a network with an embedding, laid out for the kernels.
type padded struct {
	all            []float32
	layers         []f32.Matrix
	scales, tables []float32
	// runs are the parts of all that are not padding, in the order in which weights are stored.
	runs [][]float32
}

func newPadded(l layout) padded {
	s := l.shape
	size := f32.Pad(len(l.columns)) + f32.Pad(l.tables)
	for i := range s.layers() {
		size += (s[i] + 1) * strideFor(s[i+1])
	}
	p := padded{all: kernel.Aligned[float32](size)}
	rest := p.all
	take := func(n int) (part []float32) {
		part, rest = rest[:n], rest[n:]
		return part
	}
	for i := range s.layers() {
		layer := f32.Matrix{Rows: s[i] + 1, Cols: f32.Pad(s[i+1]), Stride: strideFor(s[i+1])}
		layer.Data = take(layer.Rows * layer.Stride)
		for row := range layer.Rows {
			p.runs = append(p.runs, layer.Row(row)[:s[i+1]])
		}
		p.layers = append(p.layers, layer)
	}
	p.scales, p.tables = take(f32.Pad(len(l.columns))), take(f32.Pad(l.tables))
	p.runs = append(p.runs, p.scales[:len(l.columns)], p.tables[:l.tables])
	return p
}

// load fills p from the start of numbers, and returns the rest of them.
func (p padded) load(numbers []float32) []float32 {
	for _, run := range p.runs {
		numbers = numbers[copy(run, numbers):]
	}
	return numbers
}

// store is the inverse of load.
func (p padded) store(numbers []float32) []float32 {
	for _, run := range p.runs {
		numbers = numbers[copy(numbers, run):]
	}
	return numbers
}

// adam is the memory of AdamW (Loshchilov and Hutter, ICLR 2019). The warm-up of
// the schedule stands in for its correction of the first steps.
type adam struct {
	// average is a running mean of the weights, and what predictions are made with.
	average, weights, means, squares padded
	gradient                         padded
	// inputSlopes is the gradient of each example's loss by what the embedding gave.
	inputSlopes f32.Matrix
	// averageShare is the part of the weights in the average after each step.
	averageShare float32
	steps        int
	// started says that gradient holds a part of the current batch.
	started bool
}

func newAdam(l layout) *adam {
	return &adam{average: newPadded(l), weights: newPadded(l), means: newPadded(l), squares: newPadded(l), gradient: newPadded(l)}
}

// stored lists what lasts from task to task.
func (a *adam) stored() [stateParts]padded {
	return [...]padded{a.average, a.weights, a.means, a.squares}
}

const stateParts = 4

func (a *adam) load(state []float32) {
	for _, part := range a.stored() {
		state = part.load(state)
	}
}

func (a *adam) store(state []float32) {
	for _, part := range a.stored() {
		state = part.store(state)
	}
}

// addGradient adds that of the n examples whose slopes were just found.
func (t *trainer) addGradient(n int) {
	a, s, cols := t.adam, t.shape, f32.Pad(n)
	setOnes(t.scale)
	for l, sums := range a.gradient.layers {
		f32.Transpose(t.steps, t.slopes[l].Corner(sums.Cols, cols), t.scale)
		if steps := t.steps.Corner(n, sums.Cols); a.started {
			f32.AddProduct(sums, t.units[l].Plain(), steps, 1)
		} else {
			f32.Product(sums, t.units[l].Plain(), steps)
		}
	}
	if !a.started {
		clear(a.gradient.scales)
		clear(a.gradient.tables)
	}
	f32.Product(a.inputSlopes.Corner(s[0], cols), t.layers[0].Plain(), t.slopes[0].Corner(s[1], cols))
	t.embedding.backward(a.inputSlopes, n, a.gradient.scales, a.gradient.tables)
	a.started = true
}

// Neither of these needs doing at every step. No number falls from tiny to subnormal between two flushes.
const averageEvery, flushEvery = 4, 256

// stepAdam ends a batch.
func (t *trainer) stepAdam(rate, keep float32) {
	t.adam.moveWeights(rate, keep)
	t.embedding.tabulate()
	t.adam.endStep()
}

func (a *adam) moveWeights(rate, keep float32) {
	at := 0
	step := func(n int, rate, keep float32) {
		f32.Adam(a.weights.all[at:][:n], a.gradient.all[at:], a.means.all[at:], a.squares.all[at:], rate, keep)
		at += n
	}
	for _, layer := range a.weights.layers {
		step(len(layer.Data)-layer.Stride, rate, keep)
		step(layer.Stride, rate, 1) // biases do not decay
	}
	step(len(a.weights.scales), scaleRate*rate, 1)
	step(len(a.weights.tables), tableRate*rate, keep)
}

func (a *adam) endStep() {
	a.started = false
	if a.steps%averageEvery == 0 {
		share := min(1, averageEvery*a.averageShare)
		f32.Blend(a.average.all, 1-share, a.average.all, share, a.weights.all)
	}
	if a.steps++; a.steps%flushEvery == 0 {
		for _, part := range a.stored() {
			flushTiny(part.all)
		}
	}
}
