package family

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/ml"
)

// Measure gives all the sums of a model on a block of this encoding, on the calling goroutine.
func (e Encoding) Measure(ctx context.Context, weights Weights, target Target, block ml.Block) (metric.Sums, error) {
	return e.MeasureOn(ctx, ml.NewWorkers(1), weights, target, block)
}

// MeasureOn is how every family gets its final scores, and will do as a [Learner.Score].
// The sums do not depend on the number of workers.
func (e Encoding) MeasureOn(ctx context.Context, workers *ml.Workers, weights Weights, target Target, block ml.Block) (metric.Sums, error) {
	const fewestRows, mostParts = 1024, 64
	parts := make([]metric.Sums, min(1+block.Rows()/fewestRows, mostParts))
	var group errgroup.Group
	for i := range parts {
		group.Go(func() (err error) {
			if err := workers.Acquire(ctx); err != nil {
				return err
			}
			defer workers.Release()
			parts[i], err = e.measureRows(ctx, weights, target, block, i*block.Rows()/len(parts), (i+1)*block.Rows()/len(parts))
			return err
		})
	}
	var sums metric.Sums
	if err := group.Wait(); err != nil {
		return sums, err
	}
	for _, part := range parts {
		sums.Add(part)
	}
	return sums, nil
}

func (e Encoding) measureRows(ctx context.Context, weights Weights, target Target, block ml.Block, first, end int) (metric.Sums, error) {
	const batchRows, batchValues = 256, 1 << 18
	width, outputs := block.Features(), weights.Outputs()
	size := max(1, min(batchRows, end-first, batchValues/max(width, outputs)))
	features, out, targets := make([]float64, size*width), make([]float64, size*outputs), make([]float64, size)
	sums := metric.ForNumbers(target.Mean, target.Scale)
	for ; first < end && ctx.Err() == nil; first += size {
		rows := min(size, end-first)
		for i := range rows {
			targets[i] = e.Row(block, first+i, target, features[i*width:][:width]).Target
		}
		weights.Predict(features[:rows*width], rows, out[:rows*outputs])
		for i, actual := range targets[:rows] {
			if target.IsNumber() {
				sums.AddNumber(out[i], actual)
			} else {
				sums.AddClass(out[i*outputs:][:outputs], int(actual))
			}
		}
	}
	return sums, ctx.Err()
}

// ScoreAnswer holds what [metric.Sums.Score] reads.
func ScoreAnswer(sums metric.Sums) *ml.Delta {
	return &ml.Delta{F64: []float64{float64(sums.Rows), float64(sums.Wrong), sums.Model.Squares}}
}

// ScoreOf is the inverse of [ScoreAnswer].
func ScoreOf(answer Answer, target Target) metric.Sums {
	sums, values := metric.ForNumbers(target.Mean, target.Scale), answer.(*ml.Delta).F64
	sums.Rows, sums.Wrong, sums.Model.Squares = int(values[0]), int(values[1]), values[2]
	return sums
}
