package mlp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/internal/kernel/f32"
)

// A Learner is the [ml.Learner] of one network or of a whole ensemble.
type Learner struct {
	recipe            Recipe
	loss              loss
	shape             shape
	weights, velocity []float32
	// sum is this round's deltas, each times its rows.
	sum  []float32
	rows int
	// current reads the memory of weights.
	current Predictor
}

// NewLearner starts from random weights. Call [Recipe.WithDefaults] first: what
// r still leaves open is chosen here, without knowing the shards.
func NewLearner(r Recipe, features, classes int) *Learner {
	return newLearner(r.WithDefaults(features, classes, nil), crossEntropy, features, classes)
}

// NewRegressionLearner is [NewLearner] for networks with one linear output,
// which learn the targets of a [NewRegressionBlock] by their squared error. Call
// [Recipe.WithRegressionDefaults] first.
func NewRegressionLearner(r Recipe, features int) *Learner {
	return newLearner(r.WithRegressionDefaults(features, nil), squaredError, features, 1)
}

func newLearner(r Recipe, loss loss, features, classes int) *Learner {
	s := slices.Concat(shape{features}, r.Hidden, shape{classes})
	size := s.parameters()
	l := &Learner{
		recipe:   r,
		loss:     loss,
		shape:    s,
		weights:  make([]float32, r.Ensemble*size),
		velocity: make([]float32, r.Ensemble*size),
		sum:      make([]float32, r.Ensemble*size),
	}
	for network := range r.Ensemble {
		weights := l.weights[network*size:][:size]
		random := newStream(r.Seed, forWeights, 0, 0, uint64(network))
		initialise(s.matrices(weights), &random)
		l.current.add(s, weights)
	}
	return l
}

// Task begins a round.
func (l *Learner) Task(at ml.Position) ml.Task {
	l.dropSum()
	r := l.recipe
	return &Task{
		settings: settings{
			Seed:        r.Seed,
			Round:       uint64(at.Round),
			Epochs:      uint32(min(r.Epochs, math.MaxInt32)),
			Batch:       uint32(min(r.Batch, math.MaxInt32)),
			From:        progress(at.Step, at.Steps),
			To:          progress(at.Step+1, at.Steps),
			Eta:         float32(min(r.Eta, math.MaxFloat32)),
			Noise:       float32(*r.Noise),
			Smoothing:   float32(*r.Smoothing),
			WeightDecay: float32(*r.WeightDecay),
		},
		loss:    l.loss,
		shape:   l.shape,
		weights: slices.Clone(l.weights),
	}
}

func (l *Learner) dropSum() {
	if l.rows > 0 {
		clear(l.sum)
		l.rows = 0
	}
}

// Add takes the delta of a shard of so many rows.
func (l *Learner) Add(delta *ml.Delta, rows int) {
	if rows > 0 {
		f32.Blend(l.sum, 1, l.sum, float32(rows), delta.F32)
		l.rows += rows
	}
}

// EndRound applies the mean of the deltas, with Nesterov momentum.
func (l *Learner) EndRound() (finite bool) {
	if l.rows > 0 {
		momentum, share := float32(*l.recipe.Momentum), 1/float32(l.rows)
		f32.Blend(l.velocity, momentum, l.velocity, share, l.sum)
		f32.Blend(l.sum, momentum, l.velocity, share, l.sum)
		f32.Blend(l.weights, 1, l.weights, 1, l.sum)
		l.dropSum()
	}
	flushTiny(l.velocity)
	return flushTiny(l.weights)
}

// flushTiny reports whether values are finite, and zeroes the vanishing ones. The
// numbers of a dead unit shrink every round, and once they or their products
// are subnormal, many processors take a hundred times as long over them.
func flushTiny(values []float32) (finite bool) {
	const smallest, infinite = (127 - 50) << 23, 0xff << 23 // 2⁻⁵⁰ and +Inf, as bits
	finite = true
	for i, v := range values {
		// One unsigned comparison finds both ends.
		if size := math.Float32bits(v) &^ (1 << 31); size-smallest >= infinite-smallest {
			if size < smallest {
				values[i] = 0
			} else {
				finite = false
			}
		}
	}
	return finite
}

// ErrorRate is the share of rows whose likeliest class is not their label.
// For a regression it is the root of the mean squared error.
func (l *Learner) ErrorRate(ctx context.Context, workers *ml.Workers, data ml.Block) (float64, error) {
	block, err := blockFor(l.shape, l.loss, data)
	if err != nil {
		return 0, err
	}
	if block.Rows() == 0 {
		return 0, errors.New("there are no rows to measure the error on")
	}
	piece := passCapacity(l.shape)
	sums := make([]float64, (block.Rows()+piece-1)/piece)
	err = forEach(ctx, workers, len(sums), func(thread *thread, i int) error {
		first, end := i*piece, min((i+1)*piece, block.Rows())
		if x := block.x[first*block.features:]; l.loss == squaredError {
			sums[i] = l.current.sumSquares(x, block.targets[first:end])
		} else {
			sums[i] = float64(l.current.countWrong(x, block.labels[first:end]))
		}
		return thread.spend(ctx, (end-first)*len(l.weights))
	})
	if err != nil {
		return 0, err
	}
	total := 0.0
	for _, sum := range sums {
		total += sum
	}
	if l.loss == squaredError {
		return math.Sqrt(total / float64(block.Rows())), nil
	}
	return total / float64(block.Rows()), nil
}

// Predictor reads the current weights without a copy, so it must not be used while they change.
func (l *Learner) Predictor() *Predictor { return &l.current }

// Networks returns a copy of the current weights.
func (l *Learner) Networks() []Network {
	var networks []Network
	for weights := range slices.Chunk(l.weights, l.shape.parameters()) {
		networks = append(networks, l.shape.network(weights))
	}
	return networks
}

func (l *Learner) stateHeader() []byte {
	return appendShape([]byte{l.loss.version()}, l.shape, l.recipe.Ensemble)
}

// MarshalBinary returns a version, the shape, the weights and their velocity.
func (l *Learner) MarshalBinary() ([]byte, error) {
	b := slices.Grow(l.stateHeader(), 8*len(l.weights))
	return appendWords(appendWords(b, l.weights), l.velocity), nil
}

// UnmarshalBinary restores the state of a learner of the same shape. If it
// fails, l is unchanged.
func (l *Learner) UnmarshalBinary(b []byte) error {
	if len(b) > 0 && b[0] != l.loss.version() {
		return fmt.Errorf("the saved mlp has version %d, and this gaggle reads version %d for a %v", b[0], l.loss.version(), l.loss)
	}
	b, ok := bytes.CutPrefix(b, l.stateHeader())
	if !ok {
		return fmt.Errorf("the saved mlp is not an ensemble of %d with the widths %v", l.recipe.Ensemble, l.shape)
	}
	if len(b) != 8*len(l.weights) {
		return fmt.Errorf("the saved mlp has %d bytes of weights where its shape needs %d", len(b), 8*len(l.weights))
	}
	values, finite := decodeFloats(b)
	if !finite {
		return errors.New("the saved mlp holds a number that is not finite")
	}
	copy(l.weights, values)
	copy(l.velocity, values[len(l.weights):])
	l.dropSum()
	return nil
}
