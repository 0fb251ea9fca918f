package classic

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext/prng"
)

// Weights are the model's two matrices, row-major. Row 0 of each is its bias.
type Weights struct {
	Features, Hidden, Classes int
	V                         []float64 // (Hidden+1) × Classes
	W                         []float64 // (Features+1) × Hidden
}

// InitialWeights returns the weights that every job of this shape starts from.
// They equal the Python coordinator's, bit for bit.
func InitialWeights(features, hidden, classes int) Weights {
	source := prng.NewMT19937()
	source.Seed(1)
	fill := func(n int) []float64 {
		values := make([]float64, n)
		for i := range values {
			high, low := uint64(source.Uint32()>>5), uint64(source.Uint32()>>6)
			draw := float64(high<<26|low) / (1 << 53)
			// The conversion forbids a fused multiply-add, which would round only once.
			values[i] = float64(draw*0.02) - 0.01
		}
		return values
	}
	v := fill((hidden + 1) * classes)
	w := fill((features + 1) * hidden)
	return Weights{Features: features, Hidden: hidden, Classes: classes, V: v, W: w}
}

// Probabilities writes the probability of each class for one row into out,
// which must hold Classes values.
func (w Weights) Probabilities(features, out []float64) {
	out = out[:w.Classes]
	w.scores(features, out)
	highest, sum := slices.Max(out), 0.0
	for c, score := range out {
		out[c] = math.Exp(score - highest)
		sum += out[c]
	}
	for c := range out {
		out[c] /= sum
	}
}

// scores computes [1 | [1 | features]·W]·V, a few hidden units at a time so
// that it needs no heap.
func (w Weights) scores(features, out []float64) {
	copy(out, w.V[:w.Classes])
	var buffer [64]float64
	for first := 0; first < w.Hidden; first += len(buffer) {
		hidden := buffer[:min(len(buffer), w.Hidden-first)]
		copy(hidden, w.W[first:])
		for i, x := range features[:w.Features] {
			addScaled(hidden, x, w.W[(i+1)*w.Hidden+first:])
		}
		for j, h := range hidden {
			addScaled(out, h, w.V[(first+j+1)*w.Classes:])
		}
	}
}

func addScaled(sum []float64, factor float64, values []float64) {
	for i, v := range values[:len(sum)] {
		sum[i] += factor * v
	}
}

// count is the number of weights, and so the length of a delta.
func (w Weights) count() int { return len(w.V) + len(w.W) }

func (w Weights) clone() Weights {
	w.V, w.W = slices.Clone(w.V), slices.Clone(w.W)
	return w
}

func (w Weights) shape() string {
	return fmt.Sprintf("%d features, %d hidden units and %d classes", w.Features, w.Hidden, w.Classes)
}

// check refuses matrices that do not have the stated shape.
func (w Weights) check() error {
	if w.Features < 0 || w.Hidden < 1 || w.Classes < 1 {
		return fmt.Errorf("a model cannot have %s", w.shape())
	}
	// Dividing cannot overflow, whatever the stated shape.
	holds := func(values []float64, rows, columns int) bool {
		return len(values)%columns == 0 && len(values)/columns-1 == rows
	}
	if !holds(w.V, w.Hidden, w.Classes) || !holds(w.W, w.Features, w.Hidden) {
		return fmt.Errorf("the weights have %d values in V and %d in W, which does not fit %s", len(w.V), len(w.W), w.shape())
	}
	return nil
}
