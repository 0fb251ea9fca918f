package mlp

import "io"

// Examples is the earlier name of [Block].
type Examples = Block

// NewExamples is the earlier name of [NewBlock].
func NewExamples(features int, x []float32, labels []int32) *Block {
	return NewBlock(features, x, labels)
}

// ReadExamples is the earlier name of [ReadBlock].
func ReadExamples(r io.Reader, size int64) (*Block, error) { return ReadBlock(r, size) }
