package mlp

import (
	"math"
	"slices"
	"sync"

	"github.com/gaggle/gaggle/ml/internal/kernel/f32"
)

// A Predictor averages the answers of an ensemble. It is safe for concurrent use.
type Predictor struct {
	features, classes int
	networks          []*flatNetwork
	answers           sync.Pool // of *[]float32, for countWrong
}

// A flatNetwork is a [Network] in the form that the kernels read.
type flatNetwork struct {
	shape  shape
	layers []f32.Matrix
	passes *sync.Pool
}

// NewPredictor copies the networks. It panics unless there is at least one,
// each has consistent sizes, and all agree on the features and the classes.
func NewPredictor(networks []Network) *Predictor {
	if len(networks) == 0 {
		panic("mlp: a predictor needs a network")
	}
	p := &Predictor{}
	for _, n := range networks {
		p.add(n.flatten())
	}
	return p
}

// add shares the memory of weights.
func (p *Predictor) add(s shape, weights []float32) {
	if len(p.networks) > 0 && (s.features() != p.features || s.classes() != p.classes) {
		panic("mlp: the networks of an ensemble disagree on the features or the classes")
	}
	p.features, p.classes = s.features(), s.classes()
	m := &flatNetwork{shape: s, layers: s.matrices(weights)}
	if last := len(p.networks) - 1; last >= 0 && slices.Equal(p.networks[last].shape, s) {
		m.passes = p.networks[last].passes
	} else {
		m.passes = &sync.Pool{New: func() any { return newPass(s, s.features(), passCapacity(s)) }}
	}
	p.networks = append(p.networks, m)
}

// Probabilities reads so many rows of features from x, and writes a row of
// class probabilities for each to out. A row's answer does not depend on the
// rows beside it.
func (p *Predictor) Probabilities(x []float32, rows int, out []float32) {
	p.average(x, rows, crossEntropy, out)
}

// Values is [Predictor.Probabilities] for a regression: it averages the networks' outputs as they are.
func (p *Predictor) Values(x []float32, rows int, out []float32) {
	p.average(x, rows, squaredError, out)
}

func (p *Predictor) average(x []float32, rows int, loss loss, out []float32) {
	x, out = x[:rows*p.features], out[:rows*p.classes]
	clear(out)
	for _, m := range p.networks {
		m.addAnswers(x, p.features, loss, 1/float32(len(p.networks)), out)
	}
}

func (m *flatNetwork) addAnswers(x []float32, features int, loss loss, share float32, out []float32) {
	p := m.passes.Get().(*pass)
	defer m.passes.Put(p)
	classes := m.shape.classes()
	for len(x) > 0 {
		n := min(p.capacity(), len(x)/features)
		for i := range n {
			if row := x[i*features:][:features]; p.embedding != nil {
				copy(p.input.Row(i), row)
			} else {
				copyBounded(p.input.Row(i), row)
			}
		}
		scores := p.forward(m.layers, n)
		if loss == crossEntropy {
			f32.Softmax(scores, 0)
		}
		for class := range classes {
			for i, answer := range scores.Row(class)[:n] {
				out[i*classes+class] += float32(share * answer)
			}
		}
		x, out = x[n*features:], out[n*classes:]
	}
}

// copyBounded copies features, cutting down those so far from the training
// rows that the scores could overflow and the probabilities be NaN.
func copyBounded(dst, src []float32) {
	const bound, sign = 1e15, 1 << 31
	dst = dst[:len(src)]
	for i, v := range src {
		if bits := math.Float32bits(v); bits&^sign > math.Float32bits(bound) {
			v = math.Float32frombits(bits&sign | math.Float32bits(bound))
		}
		dst[i] = v
	}
}

// sumSquares reads a row of x for each target, and adds up the squares of the errors.
func (p *Predictor) sumSquares(x, targets []float32) (sum float64) {
	values := make([]float32, len(targets))
	p.Values(x, len(targets), values)
	for i, value := range values {
		miss := float64(value) - float64(targets[i])
		sum += float64(miss * miss)
	}
	return sum
}

// countWrong reads a row of x for each label. Of equally likely classes, the first is predicted.
func (p *Predictor) countWrong(x []float32, labels []int32) (wrong int) {
	buffer, ok := p.answers.Get().(*[]float32)
	if !ok {
		buffer = new([]float32)
	}
	defer p.answers.Put(buffer)
	*buffer = slices.Grow((*buffer)[:0], len(labels)*p.classes)
	out := (*buffer)[:len(labels)*p.classes]
	p.Probabilities(x, len(labels), out)
	for i, label := range labels {
		row, best := out[i*p.classes:][:p.classes], 0
		for class, probability := range row {
			if probability > row[best] {
				best = class
			}
		}
		if best != int(label) {
			wrong++
		}
	}
	return wrong
}
