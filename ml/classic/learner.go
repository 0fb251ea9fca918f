package classic

import (
	"context"
	"fmt"

	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/internal/kernel"
)

// A Learner averages the deltas of each round into the weights. It is an [ml.Learner].
type Learner struct {
	weights Weights
	eta     float64
	epochs  int
	sum     []float64 // of this round's deltas
	shards  int       // how many deltas are in sum
}

var _ ml.Learner = (*Learner)(nil)

// NewLearner starts from a copy of w. Its tasks run at most so many epochs at the rate eta.
func NewLearner(w Weights, eta float64, epochs int) *Learner {
	return &Learner{weights: w.clone(), eta: eta, epochs: epochs, sum: make([]float64, w.count())}
}

// Weights returns a copy of the weights after the last finished round.
func (l *Learner) Weights() Weights { return l.weights.clone() }

// Task begins a round. All rounds are alike, so the position plays no part.
func (l *Learner) Task(ml.Position) ml.Task {
	l.dropRound()
	return &Task{Weights: l.Weights(), Eta: l.eta, Epochs: l.epochs}
}

// Add takes one shard's delta. Every shard counts the same, whatever its rows.
func (l *Learner) Add(delta *ml.Delta, _ int) {
	for i, v := range delta.F64[:len(l.sum)] {
		l.sum[i] += v
	}
	l.shards++
}

// EndRound adds the mean of the deltas to the weights, and reports whether they are still finite.
func (l *Learner) EndRound() (finite bool) {
	share := 1 / float64(max(l.shards, 1))
	apply := func(weights, sum []float64) bool {
		for i := range weights {
			// The conversion forbids a fused multiply-add: Python rounds twice.
			weights[i] += float64(sum[i] * share)
		}
		return (&ml.Delta{F64: weights}).Finite()
	}
	finiteV := apply(l.weights.V, l.sum)
	finiteW := apply(l.weights.W, l.sum[len(l.weights.V):])
	l.dropRound()
	return finiteV && finiteW
}

func (l *Learner) dropRound() {
	clear(l.sum)
	l.shards = 0
}

// ErrorRate is the share of rows whose highest score, the first on a tie, is not their label.
func (l *Learner) ErrorRate(ctx context.Context, workers *ml.Workers, data ml.Block) (float64, error) {
	block, err := blockFor(l.weights, data)
	if err != nil {
		return 0, err
	}
	return errorRate(ctx, workers, l.weights, block, planScoring(kernel.Chosen(), l.weights, block))
}

// MarshalBinary returns the weights with their shape.
func (l *Learner) MarshalBinary() ([]byte, error) { return l.weights.appendBinary(nil) }

// UnmarshalBinary replaces the weights by saved ones of the same shape.
func (l *Learner) UnmarshalBinary(b []byte) error {
	saved, err := decodeWeights(b)
	if err != nil {
		return err
	}
	if saved.shape() != l.weights.shape() {
		return fmt.Errorf("the saved model has %s, but this one has %s", saved.shape(), l.weights.shape())
	}
	l.weights = saved
	l.dropRound()
	return nil
}
