package mlpfamily

import (
	"math"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/mlp"
)

type builder struct {
	features int
	x        []float32
	classes  []int32
}

func newBuilder(features, rows int, _ family.Target) family.Builder {
	return &builder{features: features, x: make([]float32, 0, rows*features), classes: make([]int32, 0, rows)}
}

func (b *builder) Append(row family.Row) {
	x := b.x
	for _, value := range row.Features {
		// A validation value can lie any distance from the training rows.
		if math.Abs(value) > table.MaxFeature {
			value = math.Copysign(table.MaxFeature, value)
		}
		x = append(x, float32(value))
	}
	b.x, b.classes = x, append(b.classes, int32(row.Target))
}

func (b *builder) Block() ml.Block { return mlp.NewBlock(b.features, b.x, b.classes) }

func readRow(block ml.Block, row int, _ family.Target, features []float64) family.Row {
	x, class := block.(*mlp.Block).Row(row)
	appendConverted(features[:0], x)
	return family.Row{Features: features, Target: float64(class)}
}
