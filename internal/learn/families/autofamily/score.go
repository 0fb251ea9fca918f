package autofamily

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/ml"
)

// scored has the networks' scores for the block that was last measured. They hold until there are better weights.
type scored struct {
	block   block
	weights *float32
	scores  []float32
}

// Score gives what the weights would, but only adds the trees that are new since the last time.
func (l *learner) Score(ctx context.Context, workers *ml.Workers, data ml.Block) (metric.Sums, error) {
	target, outputs := l.setup.Target, l.setup.Outputs()
	sums := metric.ForNumbers(target.Mean, target.Scale)
	rows, err := blockOf(data, l.setup.Features)
	if err != nil {
		return sums, err
	}
	if l.best == nil {
		return l.trees.Score(ctx, workers, rows.Block)
	}
	if err := l.scoreNetworks(ctx, workers, rows); err != nil {
		return sums, err
	}
	byNetworks, frame := l.scored.scores, &l.trees.Model().Frame
	var out []float64
	err = l.trees.Predict(ctx, workers, rows.Block, func(targets, predictions []float64) {
		out = append(out[:0], predictions...)
		l.Blend.predict(out, byNetworks, frame)
		byNetworks = byNetworks[len(out):]
		for row, actual := range targets {
			if own := out[row*outputs:][:outputs]; target.IsNumber() {
				sums.AddNumber(own[0], actual)
			} else if sums.Rows++; float64(slices.Index(own, slices.Max(own))) != actual {
				sums.Wrong++
			}
		}
	})
	return sums, err
}

func (l *learner) scoreNetworks(ctx context.Context, workers *ml.Workers, rows block) error {
	if l.scored.block == rows && l.scored.weights == &l.best[0][0] {
		return nil
	}
	width, outputs := rows.Features(), l.setup.Outputs()
	size, networks := batchSize(width, outputs), l.Layout.Predictor(l.best...)
	scores := make([]float32, rows.Rows()*outputs)
	var batches errgroup.Group
	batches.SetLimit(workers.Threads())
	for first := 0; first < rows.Rows() && ctx.Err() == nil; first += size {
		batches.Go(func() error {
			return onThread(ctx, workers, func() error {
				n := min(size, rows.Rows()-first)
				scaled, features := make([]float32, 0, n*width), make([]float64, width)
				for i := range n {
					scaled = l.Layout.scale(scaled, rows.Row(first+i, features).Features)
				}
				networks.Values(scaled, n, scores[first*outputs:])
				return nil
			})
		})
	}
	if err := cmp.Or(batches.Wait(), ctx.Err()); err != nil {
		return err
	}
	l.scored = scored{rows, &l.best[0][0], scores}
	return nil
}
