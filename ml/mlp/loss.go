package mlp

import "github.com/gaggle/gaggle/ml/internal/kernel/f32"

// A loss is what training makes small.
type loss uint8

const (
	crossEntropy loss = iota // of the softmax of the scores, against a label
	squaredError             // half the square of the one score less the target
)

func (l loss) String() string {
	if l == squaredError {
		return "regression"
	}
	return "classification"
}

// version starts the binary forms of blocks, tasks and learners, which have one
// layout for both losses. Nodes that know only version 1 refuse a regression.
func (l loss) version() byte { return 1 + byte(l) }

func lossOf(version uint32) (l loss, ok bool) { return loss(version - 1), version == 1 || version == 2 }

// slopes sets slopes to the gradient of each example's loss by its scores, which it overwrites.
func (l loss) slopes(slopes, scores f32.Matrix, targets []float64, smoothing float32) {
	if l == crossEntropy {
		f32.Softmax(scores, smoothing/float32(scores.Rows))
	}
	for output := range scores.Rows {
		copy(slopes.Row(output), scores.Row(output))
	}
	for i, target := range targets {
		if l == crossEntropy {
			slopes.Row(int(target))[i] -= 1 - smoothing
		} else {
			slopes.Data[i] -= float32(target)
		}
	}
}
