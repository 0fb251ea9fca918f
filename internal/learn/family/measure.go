package family

import (
	"context"

	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/ml"
)

// Measure gives all the sums of a model on a block of this encoding, on the calling goroutine.
// It is how every family gets its final scores, and will do as a [Learner.Score].
func (e Encoding) Measure(ctx context.Context, weights Weights, target Target, block ml.Block) (metric.Sums, error) {
	const batchRows, batchValues = 256, 1 << 18
	width, outputs := block.Features(), weights.Outputs()
	size := max(1, min(batchRows, batchValues/max(width, outputs)))
	features, out, targets := make([]float64, size*width), make([]float64, size*outputs), make([]float64, size)
	sums := metric.ForNumbers(target.Mean, target.Scale)
	for first := 0; first < block.Rows(); first += size {
		if err := ctx.Err(); err != nil {
			return sums, err
		}
		rows := min(size, block.Rows()-first)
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
	return sums, nil
}
