package classic

import (
	"context"
	"errors"

	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic/internal/reference"
)

func errorRate(ctx context.Context, workers *ml.Workers, w Weights, data ml.Block) (float64, error) {
	shard, err := shardFor(w, data)
	if err != nil {
		return 0, err
	}
	if shard.Rows() == 0 {
		return 0, errors.New("there are no rows to measure the error on")
	}
	if err := workers.Acquire(ctx); err != nil {
		return 0, err
	}
	defer workers.Release()
	return reference.Load(shard).ErrorRate(w.V, w.W), nil
}
