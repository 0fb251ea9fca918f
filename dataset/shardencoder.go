package dataset

import (
	"fmt"
	"math"
	"strconv"

	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/ml"
)

// A shardEncoder standardises rows in the form of a shard, whose text is already one-hot.
type shardEncoder struct {
	means, scales []float64
	classes       map[int]int // by the number in a shard's last column
}

func newShardEncoder(schema *Schema) *shardEncoder {
	e := &shardEncoder{classes: map[int]int{}}
	for _, column := range schema.Columns {
		if !column.isText() {
			e.means, e.scales = append(e.means, column.Mean), append(e.scales, column.Scale)
		}
		for range column.Values {
			e.means, e.scales = append(e.means, 0), append(e.scales, 1)
		}
	}
	for class, label := range schema.Labels {
		if schema.Sharded {
			e.classes[class] = class
		} else if value, err := strconv.Atoi(label); err == nil {
			e.classes[value] = class
		}
	}
	return e
}

// encode turns a shard's cells into its block. Only validation rows may have a label that is no class.
func (e *shardEncoder) encode(shard *readShard, training bool) error {
	features := len(e.means)
	builder := newBlockBuilder(ml.MLP, features, shard.rows)
	unknown := 0
	for _, row := range shard.cells.All() {
		for i, value := range row[:features] {
			row[i] = (value - e.means[i]) / e.scales[i]
		}
		class, known := e.classes[int(min(max(row[features], math.MinInt32), math.MaxInt32))]
		if !known && training {
			return fmt.Errorf("%s has the label %s, which is not one of the model's %d classes", shard, text.Quote(formatNumber(row[features])), len(e.classes))
		} else if !known {
			class, unknown = -1, unknown+1
		}
		builder.append(row[:features], class)
	}
	if unknown > 0 {
		shard.notes = append(shard.notes, unknownLabelsNote(shard.String(), unknown))
	}
	shard.block, shard.cells, shard.notPlain = builder.block(), nil, notClassic
	return nil
}

const notClassic = "it is for the mlp model"
