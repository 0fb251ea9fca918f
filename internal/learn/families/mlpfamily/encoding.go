package mlpfamily

import (
	"math"
	"slices"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/mlp"
)

type builder struct {
	features int
	x        []float32
	target   family.Target
	// A row has a class or, in a regression, a standardised number.
	classes []int32
	numbers []float32
}

func newBuilder(features, rows int, target family.Target) family.Builder {
	b := &builder{features: features, target: target, x: make([]float32, 0, rows*features)}
	if target.IsNumber() {
		b.numbers = make([]float32, 0, rows)
	} else {
		b.classes = make([]int32, 0, rows)
	}
	return b
}

func (b *builder) Append(row family.Row) {
	start := len(b.x)
	b.x = slices.Grow(b.x, len(row.Features))[:start+len(row.Features)]
	x := b.x[start:][:len(row.Features)]
	for i, value := range row.Features {
		x[i] = narrow(value)
	}
	if b.target.IsNumber() {
		b.numbers = append(b.numbers, narrow(b.target.Standardised(row.Target)))
	} else {
		b.classes = append(b.classes, int32(row.Target))
	}
}

// narrow allows for a validation value, which can lie any distance from the training rows.
func narrow(value float64) float32 {
	if math.Abs(value) > table.MaxFeature {
		value = math.Copysign(table.MaxFeature, value)
	}
	return float32(value)
}

func (b *builder) Block() ml.Block {
	if b.target.IsNumber() {
		return mlp.NewRegressionBlock(b.features, b.x, b.numbers)
	}
	return mlp.NewBlock(b.features, b.x, b.classes)
}

func readRow(block ml.Block, row int, target family.Target, features []float64) family.Row {
	x, class := block.(*mlp.Block).Row(row)
	appendConverted(features[:0], x)
	if target.IsNumber() {
		return family.Row{Features: features, Target: target.Restored(float64(block.(*mlp.Block).Targets()[row]))}
	}
	return family.Row{Features: features, Target: float64(class)}
}
