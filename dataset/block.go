package dataset

import (
	"math"

	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
	"github.com/gaggle/gaggle/ml/mlp"
)

// maxFeature keeps a standardised value, and the sums that it enters, within float32.
const maxFeature = 1e30

// A blockBuilder collects encoded rows for either model.
type blockBuilder struct {
	features, rows int
	classic        *classic.ShardBuilder
	x              []float32
	labels         []int32
}

// newBlockBuilder makes room for so many rows, and grows if there are more.
func newBlockBuilder(model ml.Kind, features, rows int) *blockBuilder {
	if model == ml.Classic {
		return &blockBuilder{features: features, classic: classic.NewShardBuilder(features)}
	}
	return &blockBuilder{features: features, x: make([]float32, 0, rows*features), labels: make([]int32, 0, rows)}
}

func (b *blockBuilder) append(features []float64, label int) {
	b.rows++
	if b.classic != nil {
		b.classic.Append(features, label)
		return
	}
	x := b.x
	for _, value := range features {
		// A validation value can lie any distance from the training rows.
		if math.Abs(value) > maxFeature {
			value = math.Copysign(maxFeature, value)
		}
		x = append(x, float32(value))
	}
	b.x, b.labels = x, append(b.labels, int32(label))
}

func (b *blockBuilder) block() ml.Block {
	if b.classic != nil {
		return b.classic.Shard()
	}
	return mlp.NewExamples(b.features, b.x, b.labels)
}

// readRow copies a row of a block that this package made, and returns its label.
func readRow(block ml.Block, row int, features []float64) (label int) {
	if shard, ok := block.(*classic.Shard); ok {
		return shard.Row(row, features)
	}
	x, class := block.(*mlp.Examples).Row(row)
	for i, value := range x {
		features[i] = float64(value)
	}
	return int(class)
}
