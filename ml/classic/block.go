package classic

import (
	"math"
	"slices"
	"unsafe"

	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/internal/kernel"
)

const panelRows = kernel.PanelRows

// A panel is panelRows rows, stored column by column as the kernels read them.
type panel struct {
	x      []float64
	labels *[panelRows]int32
}

// fill takes up to panelRows row-major rows, and leaves the rest as they are.
func (p panel) fill(x []float64, labels []int32) {
	features := len(p.x) / panelRows
	for r := range labels {
		for i, v := range x[r*features:][:features] {
			p.x[i*panelRows+r] = v
		}
	}
	copy(p.labels[:], labels)
}

// A Block is an immutable set of labelled rows. It is an [ml.Block].
type Block struct {
	features int
	panels   []panel
	// The rows that do not fill a panel are row-major, so that they need no padding.
	lastX      []float64
	lastLabels []int32

	slabValues int // allocated for the panels
	// ranges has each feature's largest magnitude, or NaN.
	ranges                    []float64
	lowestLabel, highestLabel int32
}

var _ ml.Block = (*Block)(nil)

// Kind is [ml.Classic].
func (s *Block) Kind() ml.Kind { return ml.Classic }

// Rows is the number of rows.
func (s *Block) Rows() int { return len(s.panels)*panelRows + len(s.lastLabels) }

// Features is the number of features in a row.
func (s *Block) Features() int { return s.features }

// Size is the memory that the block holds, in bytes.
func (s *Block) Size() int64 {
	floats := s.slabValues + cap(s.lastX) + cap(s.ranges)
	labels := len(s.panels)*panelRows + cap(s.lastLabels)
	return 8*int64(floats) + 4*int64(labels) + int64(cap(s.panels))*int64(unsafe.Sizeof(panel{})) + int64(unsafe.Sizeof(*s))
}

// Row copies the features of row i and returns its label.
func (s *Block) Row(i int, features []float64) (label int) {
	features = features[:s.features]
	if last := i - len(s.panels)*panelRows; last >= 0 {
		copy(features, s.lastX[last*s.features:])
		return int(s.lastLabels[last])
	}
	p, r := s.panels[i/panelRows], i%panelRows
	for j := range features {
		features[j] = p.x[j*panelRows+r]
	}
	return int(p.labels[r])
}

// A BlockBuilder collects rows into a [Block]. It never moves a finished
// panel, so a block needs little more memory than its float64 matrix at any time.
type BlockBuilder struct {
	block Block
	slab  []float64 // not yet used
}

// NewBlockBuilder starts a block whose rows have so many features.
func NewBlockBuilder(features int) *BlockBuilder {
	return &BlockBuilder{block: Block{features: features}}
}

// Append copies one row. A label beyond 32 bits, which can be no class,
// becomes the nearest one within them.
func (b *BlockBuilder) Append(features []float64, label int) {
	s := &b.block
	s.lastX = append(s.lastX, features[:s.features]...)
	s.lastLabels = append(s.lastLabels, int32(min(max(label, math.MinInt32), math.MaxInt32)))
	if len(s.lastLabels) < panelRows {
		return
	}
	p := panel{x: b.allocate(), labels: new([panelRows]int32)}
	p.fill(s.lastX, s.lastLabels)
	s.measureLastRows()
	s.panels, s.lastX, s.lastLabels = append(s.panels, p), s.lastX[:0], s.lastLabels[:0]
}

// allocate cuts a panel from a slab. Slabs grow with the block, which bounds
// both the allocator's rounding and the unused end of the last one.
func (b *BlockBuilder) allocate() []float64 {
	const shareOfBlock, largestSlab = 24, 1 << 19
	size := b.block.features * panelRows
	if len(b.slab) < size {
		panels := min(len(b.block.panels)/shareOfBlock, largestSlab/size)
		b.slab = kernel.Aligned[float64](max(panels, 1) * size)
		b.slab = b.slab[:cap(b.slab)]
		b.block.slabValues += len(b.slab)
	}
	x := b.slab[:size:size]
	b.slab = b.slab[size:]
	return x
}

func (s *Block) measureLastRows() {
	for r, label := range s.lastLabels {
		if s.ranges == nil {
			s.ranges = make([]float64, s.features)
		}
		for i, v := range s.lastX[r*s.features:][:s.features] {
			// As integers, magnitudes keep their order and NaN is the largest.
			s.ranges[i] = math.Float64frombits(max(math.Float64bits(s.ranges[i]), math.Float64bits(v)&math.MaxInt64))
		}
		s.lowestLabel, s.highestLabel = min(s.lowestLabel, label), max(s.highestLabel, label)
	}
}

// Block returns the rows appended so far and leaves the builder empty.
func (b *BlockBuilder) Block() *Block {
	s := b.block
	s.measureLastRows()
	// An empty clone would keep the old array alive.
	s.lastX, s.lastLabels = slices.Concat(s.lastX), slices.Concat(s.lastLabels)
	*b = *NewBlockBuilder(s.features)
	return &s
}
