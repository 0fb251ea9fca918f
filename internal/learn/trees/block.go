package trees

import (
	"math"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
)

// MaxRows bounds a job's rows. Each doubling takes a bit from the gradients, and here three are left.
const MaxRows = 1 << 27

// maxMagnitude keeps differences and squares of values finite.
const maxMagnitude = 1e150

// A Block is rows by column, before binning, so that it can serve any job.
type Block struct {
	columns []column
	// targets are numbers, or the numbers of classes.
	targets []float64
	hashes  []uint64

	kept keeper
}

// A column has one of its slices, and NaN for a missing value.
type column struct {
	narrow []float32
	wide   []float64
}

// coarsen rounds a number of everyday size to float32, which halves most blocks. It leaves a large one
// as it is, since a time or an amount may differ from the others only in its last digits.
func coarsen(value float64) float64 {
	switch size := math.Abs(value); {
	case math.IsNaN(value):
		return math.NaN()
	case size == 0:
		return 0
	case size >= 0x1p-100 && size <= 0x1p10:
		return float64(float32(value))
	}
	return min(max(value, -maxMagnitude), maxMagnitude)
}

func (c *column) append(value float64) {
	value = coarsen(value)
	if c.wide == nil {
		if narrow := float32(value); float64(narrow) == value || math.IsNaN(value) {
			c.narrow = append(c.narrow, narrow)
			return
		}
		c.wide = make([]float64, len(c.narrow), max(1, cap(c.narrow)))
		for row, narrow := range c.narrow {
			c.wide[row] = coarsen(float64(narrow))
		}
		c.narrow = nil
	}
	c.wide = append(c.wide, value)
}

func (c *column) at(row int) float64 {
	if c.wide != nil {
		return c.wide[row]
	}
	return float64(c.narrow[row])
}

// A Builder collects rows into a block.
type Builder struct{ block *Block }

// NewBuilder makes room for so many rows, and grows if there are more.
func NewBuilder(features, rows int) Builder {
	b := &Block{columns: make([]column, features), targets: make([]float64, 0, rows), hashes: make([]uint64, 0, rows)}
	for i := range b.columns {
		b.columns[i].narrow = make([]float32, 0, rows)
	}
	return Builder{b}
}

// Append copies a row. A category is given by its code, and a missing value as NaN.
func (b Builder) Append(row family.Row) {
	for i := range b.block.columns {
		b.block.columns[i].append(row.Features[i])
	}
	b.block.targets, b.block.hashes = append(b.block.targets, row.Target), append(b.block.hashes, row.Hash)
}

// Block ends the appending.
func (b Builder) Block() ml.Block { return b.block }

// Row copies out a row's features.
func (b *Block) Row(row int, features []float64) family.Row {
	for i := range b.columns {
		features[i] = b.columns[i].at(row)
	}
	return family.Row{Features: features, Target: b.targets[row], Hash: b.hashes[row]}
}

// Kind is [Kind].
func (b *Block) Kind() ml.Kind { return Kind }

// Rows is the number of rows.
func (b *Block) Rows() int { return len(b.targets) }

// Features is the number of columns.
func (b *Block) Features() int { return len(b.columns) }

// Size counts what a job with one tree a round keeps with the rows, too.
func (b *Block) Size() int64 {
	const ownBytes, derivedBytes = 16, 21
	perRow := ownBytes + derivedBytes + len(b.columns)
	for _, c := range b.columns {
		perRow += 4 << oneIf(c.wide != nil)
	}
	return int64(b.Rows()) * int64(perRow)
}
