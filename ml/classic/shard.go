package classic

import (
	"math"

	"github.com/gaggle/gaggle/ml"
)

// A Shard is an immutable set of labelled rows. It is an [ml.Block].
type Shard struct {
	features int
	x        []float64
	labels   []int32
}

var _ ml.Block = (*Shard)(nil)

// Kind is [ml.Classic].
func (s *Shard) Kind() ml.Kind { return ml.Classic }

// Rows is the number of rows.
func (s *Shard) Rows() int { return len(s.labels) }

// Features is the number of features in a row.
func (s *Shard) Features() int { return s.features }

// Size is the memory that the shard holds, in bytes.
func (s *Shard) Size() int64 { return int64(8*cap(s.x) + 4*cap(s.labels)) }

// Row copies the features of row i and returns its label.
func (s *Shard) Row(i int, features []float64) (label int) {
	copy(features[:s.features], s.x[i*s.features:])
	return int(s.labels[i])
}

// A ShardBuilder collects rows into a [Shard].
type ShardBuilder struct{ shard Shard }

// NewShardBuilder starts a shard whose rows have so many features.
func NewShardBuilder(features int) *ShardBuilder {
	return &ShardBuilder{shard: Shard{features: features}}
}

// Append copies one row. A label beyond 32 bits, which can be no class,
// becomes the nearest one within them.
func (b *ShardBuilder) Append(features []float64, label int) {
	b.shard.x = append(b.shard.x, features[:b.shard.features]...)
	b.shard.labels = append(b.shard.labels, int32(min(max(label, math.MinInt32), math.MaxInt32)))
}

// Shard returns the rows appended so far and leaves the builder empty.
func (b *ShardBuilder) Shard() *Shard {
	shard := b.shard
	b.shard = Shard{features: shard.features}
	return &shard
}
