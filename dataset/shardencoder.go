package dataset

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/internal/learn/family"
)

// encodeShards makes the blocks of files that are not taken verbatim. The last is for validation.
func encodeShards(ctx context.Context, source Source, encoding family.Encoding, schema *Schema, read []*loadedShard) error {
	training := read[:len(read)-1]
	if encoding.Standardise {
		if err := standardise(ctx, schema, training); err != nil {
			return err
		}
	}
	encoder := newShardEncoder(schema, encoding, source.Seed)
	encoder.hash(training...)
	encoder.hash(read[len(training)])
	return forEach(len(read), source.threads(), func(i int) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return encoder.encode(read[i], i < len(training))
	})
}

// standardise gives the schema the statistics of the training shards.
func standardise(ctx context.Context, schema *Schema, training []*loadedShard) error {
	features, rows := make([]table.Moments, schema.Features()), 0
	for _, shard := range training {
		if err := ctx.Err(); err != nil {
			return err
		}
		rows += shard.rows
		for _, row := range shard.cells.All() {
			for i := range features {
				features[i].Add(row[i])
			}
		}
	}
	at := 0
	for i := range schema.Columns {
		column := &schema.Columns[i]
		if table.FixedFeatures(*column) == 0 {
			column.Mean, column.Scale = features[at].Mean(), features[at].Scale(rows)
		}
		at += max(1, table.FixedFeatures(*column))
	}
	return nil
}

// A shardEncoder standardises rows in the form of a shard, whose text is already one-hot.
type shardEncoder struct {
	encoding      family.Encoding
	seed          uint64
	means, scales []float64
	classes       map[int]int // by the number in a shard's last column
}

func newShardEncoder(schema *Schema, encoding family.Encoding, seed uint64) *shardEncoder {
	e := &shardEncoder{encoding: encoding, seed: seed, classes: map[int]int{}}
	for _, column := range schema.Columns {
		if table.FixedFeatures(column) == 0 {
			e.means, e.scales = append(e.means, column.Mean), append(e.scales, column.Scale)
		}
		for range table.FixedFeatures(column) {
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

// hash gives the rows their hashes, if the encoding has any. It takes the shards as one table.
func (e *shardEncoder) hash(shards ...*loadedShard) {
	if !e.encoding.Hashed {
		return
	}
	hashesOf := func(columns []int) (hashes []uint64) {
		cells := make([]float64, len(columns))
		for _, shard := range shards {
			hashes = slices.Grow(hashes, shard.rows)
			for _, row := range shard.cells.All() {
				for i, column := range columns {
					cells[i] = row[column]
				}
				hashes = append(hashes, table.HashNumbers(e.seed, cells))
			}
		}
		return hashes
	}
	columns := make([]int, len(e.means)+1) // The last is the label.
	for i := range columns {
		columns[i] = i
	}
	hashes := hashesOf(columns)
	table.TellCopiesApart(hashes, columns[:len(e.means)], hashesOf)
	for _, shard := range shards {
		shard.hashes, hashes = hashes[:shard.rows], hashes[shard.rows:]
	}
}

// encode turns a shard's cells into its block. Only validation rows may have a label that is no class.
func (e *shardEncoder) encode(shard *loadedShard, training bool) error {
	features := len(e.means)
	builder := e.encoding.NewBuilder(features, shard.rows, family.Target{})
	unknown := 0
	for index, row := range shard.cells.All() {
		var hash uint64
		if e.encoding.Hashed {
			hash = shard.hashes[index]
		}
		for i, value := range row[:features] {
			row[i] = (value - e.means[i]) / e.scales[i]
		}
		class, known := e.classes[int(min(max(row[features], math.MinInt32), math.MaxInt32))]
		if !known && training {
			return fmt.Errorf("%s has the label %s, which is not one of the model's %d classes", shard, text.Quote(text.FormatNumber(row[features])), len(e.classes))
		} else if !known {
			class, unknown = -1, unknown+1
		}
		builder.Append(family.Row{Features: row[:features], Target: float64(class), Hash: hash})
	}
	if unknown > 0 {
		shard.notes = append(shard.notes, unknownLabelsNote(shard.String(), unknown))
	}
	shard.block, shard.cells, shard.hashes = builder.Block(), nil, nil
	shard.notPlain = fmt.Sprintf("it is for the %s model", shard.block.Kind())
	return nil
}
