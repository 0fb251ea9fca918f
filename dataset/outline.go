package dataset

import (
	"context"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/family"
)

// An Outline is what is known of a table's [Set] before its blocks are made. One-hot columns
// can make those hundreds of times larger than the file.
type Outline struct {
	Schema *Schema
	// ShardRows counts the rows of each training shard.
	ShardRows []int
	// Bytes is about the memory that the blocks will hold.
	Bytes int64
}

// outlineOf learns what a row takes from a small block, since only the family knows its layout.
// rows lists those of each shard and, last, the validation rows.
func outlineOf(ctx context.Context, split *table.Split, rows [][]int32, encoding family.Encoding) (Outline, error) {
	const sampleRows, sampleValues = 256, 1 << 16
	outline, features := Outline{Schema: split.Schema}, split.Schema.Features()
	for _, shard := range rows[:len(rows)-1] {
		outline.ShardRows = append(outline.ShardRows, len(shard))
	}
	sample := split.Training[:min(len(split.Training), sampleRows, 1+sampleValues/features)]
	builder := encoding.NewBuilder(features, len(sample), split.Schema.Target)
	if err := split.Encode(ctx, sample, builder.Append); err != nil {
		return outline, err
	}
	outline.Bytes = builder.Block().Size() / int64(len(sample)) * int64(len(split.Training)+len(split.Validation))
	return outline, nil
}
