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

// lossSlopes sets slopes to the gradient of each row's loss by its scores, which it overwrites.
func (b *Block) lossSlopes(slopes, scores f32.Matrix, rows []int32, smoothing float32) {
	if b.loss == crossEntropy {
		f32.Softmax(scores, smoothing/float32(scores.Rows))
	}
	for output := range scores.Rows {
		copy(slopes.Row(output), scores.Row(output))
	}
	for i, row := range rows {
		if b.loss == crossEntropy {
			slopes.Row(int(b.labels[row]))[i] -= 1 - smoothing
		} else {
			slopes.Data[i] -= b.targets[row]
		}
	}
}
