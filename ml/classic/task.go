package classic

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/internal/kernel"
)

// A Task is up to Epochs steps of gradient descent on a whole block. It is an
// [ml.Task], whose delta is the change to V followed by the change to W.
type Task struct {
	Weights Weights
	Eta     float64
	Epochs  int
}

var _ ml.Task = (*Task)(nil)

// Kind is [ml.Classic].
func (t *Task) Kind() ml.Kind { return ml.Classic }

// NewDelta returns zeros of the shape that Run produces.
func (t *Task) NewDelta() *ml.Delta { return &ml.Delta{F64: make([]float64, t.Weights.count())} }

// Run trains on data, which must be a [Block], and leaves the change to the
// weights in delta. Divergence is no error: it shows as a delta that is not finite.
func (t *Task) Run(ctx context.Context, workers *ml.Workers, data ml.Block, _ int, delta *ml.Delta) error {
	block, err := blockFor(t.Weights, data)
	if err != nil {
		return err
	}
	return t.run(ctx, workers, block, planTraining(kernel.Chosen(), t.Weights, block), delta)
}

func (t *Task) run(ctx context.Context, workers *ml.Workers, block *Block, p plan, delta *ml.Delta) error {
	space, err := acquireWorkspace(ctx, workers)
	if err != nil {
		return err
	}
	defer space.release()
	count := t.Weights.count()
	delta.F64, delta.F32 = slices.Grow(delta.F64[:0], count)[:count], delta.F32[:0]
	if t.Epochs <= 0 || block.Rows() == 0 {
		clear(delta.F64)
		return nil
	}
	space.begin(ctx, p, block, t.Weights)
	space.train(t.Eta, t.Epochs)
	space.change(delta.F64, t.Weights)
	return ctx.Err()
}

// blockFor checks that the weights are sound and that data fits them.
func blockFor(w Weights, data ml.Block) (*Block, error) {
	if err := w.check(); err != nil {
		return nil, err
	}
	block, ok := data.(*Block)
	if !ok || block == nil {
		return nil, errors.New("the rows are not laid out for the classic model")
	}
	if block.features != w.Features {
		return nil, fmt.Errorf("the rows have %d features where the model has %d", block.features, w.Features)
	}
	return block, nil
}
