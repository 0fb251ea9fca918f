package mlp

import (
	"context"
	"errors"
	"slices"

	"github.com/gaggle/gaggle/ml"
)

// Gradient and Step are the two halves of one step of [Design.Train], for a batch whose rows are in several places.

// Latest is the part of a state at which its next gradient is taken.
func (d *Design) Latest(state []float32) []float32 { return state[d.Weights():][:d.Weights()] }

// Gradient sums that of each row's loss at the weights. Of the lesson, it reads the seed and the smoothing.
func (d *Design) Gradient(ctx context.Context, workers *ml.Workers, weights []float32, lesson Lesson, rows Rows, gradient []float32) error {
	l := d.layout()
	if len(weights) != l.weights() || len(gradient) != l.weights() {
		return errors.New("the weights of the network do not fit its design")
	}
	clear(gradient)
	return forEach(ctx, workers, min(1, rows.Count), func(thread *thread, _ int) error {
		random := newStream(lesson.Seed, forTraining, 0, 0, 0)
		t, order := l.newTrainer(), make([]int32, rows.Count)
		t.dropout = &dropout{drawsFor(d.Dropout), &random}
		t.adam.weights.load(weights)
		t.embedding.tabulate()
		random.permute(order)
		for part := range slices.Chunk(order, t.capacity()) {
			t.gather(rows, part, 0, &random)
			t.findSlopes(t.layers, d.loss(), len(part), lesson.Smoothing)
			t.addGradient(len(part))
			if err := thread.spend(ctx, 3*t.shape.parameters()*len(part)); err != nil {
				return err
			}
		}
		t.adam.gradient.store(gradient)
		return nil
	})
}

// Step moves a state along a gradient, in one step for the whole lesson. It panics if their lengths are not the design's.
func (d *Design) Step(state []float32, lesson Lesson, gradient []float32) {
	a := newAdam(d.layout())
	a.load(state)
	a.gradient.load(gradient)
	// Adam's first step stands for several in the running mean.
	a.averageShare = 1 / float32(averageEvery*max(1, lesson.Averaged))
	share, _ := schedule(float32((lesson.From + lesson.To) / 2))
	rate := float32(lesson.Eta * share)
	a.moveWeights(rate, max(0, 1-float32(rate*lesson.WeightDecay)))
	a.endStep()
	a.store(state)
	flushTiny(state)
}
