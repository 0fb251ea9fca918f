package classic

import "io"

// Shard is the earlier name of [Block].
type Shard = Block

// ShardBuilder is the earlier name of [BlockBuilder].
type ShardBuilder = BlockBuilder

// NewShardBuilder is the earlier name of [NewBlockBuilder].
func NewShardBuilder(features int) *BlockBuilder { return NewBlockBuilder(features) }

// Shard is the earlier name of [BlockBuilder.Block].
func (b *BlockBuilder) Shard() *Block { return b.Block() }

// ReadShard is the earlier name of [ReadBlock].
func ReadShard(r io.Reader, size int64) (*Block, error) { return ReadBlock(r, size) }
