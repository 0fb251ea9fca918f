package trees

import (
	"math"
	"slices"

	"github.com/gaggle/gaggle/internal/learn/trees/kernel"
)

const (
	// MaxBins is the most that a column has, beside the one for missing values.
	MaxBins = 255
	// maxCells bounds the bins of all columns together.
	maxCells = 1 << 19
)

// A Binning turns a column's values into bins. Bin 0 is for missing values.
type Binning struct {
	Categorical bool
	// Values rise. For numbers they are edges, and a number's bin is 1 more than the edges below it.
	// For categories they are the codes that have the bins from 2 on; any other code has bin 1.
	Values []float64
}

func (b Binning) cells() int { return len(b.Values) + 2 }

func usable(value float64) bool { return math.Abs(value) <= maxMagnitude }

func (b Binning) valid() bool {
	for i, value := range b.Values {
		if !usable(value) || i > 0 && value <= b.Values[i-1] {
			return false
		}
	}
	return len(b.Values) < MaxBins
}

// A binner is a binning made ready for many values.
type binner struct {
	categorical bool
	// ladder has the ranks of the values, and then the highest rank.
	ladder [256]rank
	// top is the first step of a binary search.
	top uint8
}

func newBinners(binnings []Binning) []binner {
	binners := make([]binner, len(binnings))
	for i, binning := range binnings {
		b := &binners[i]
		b.categorical, b.top = binning.Categorical, 1
		for step := range b.ladder {
			b.ladder[step] = ^rank(0)
		}
		for step, value := range binning.Values {
			b.ladder[step] = rankOf(value)
		}
		for 2*int(b.top) <= len(binning.Values) {
			b.top *= 2
		}
	}
	return binners
}

// binValues bins every step'th value. It searches for four at a time, to keep the processor busy.
func binValues[T float32 | float64](b *binner, bins []uint8, values []T, step int) {
	last := len(bins) - 1
	for row := 0; row <= last; row += 4 {
		rows := [4]int{row, min(row+1, last), min(row+2, last), min(row+3, last)}
		var ranks [4]rank
		for i, row := range rows {
			ranks[i] = rankOf(float64(values[row*step]))
		}
		var w, x, y, z uint8
		for jump := b.top; jump > 0; jump /= 2 {
			w += jump & -uint8(oneIf(b.ladder[w+jump-1] < ranks[0]))
			x += jump & -uint8(oneIf(b.ladder[x+jump-1] < ranks[1]))
			y += jump & -uint8(oneIf(b.ladder[y+jump-1] < ranks[2]))
			z += jump & -uint8(oneIf(b.ladder[z+jump-1] < ranks[3]))
		}
		for i, below := range [4]uint8{w, x, y, z} {
			bin := below + 1
			if b.categorical {
				bin = 1 + bin&-uint8(oneIf(b.ladder[below] == ranks[i]))
			}
			if math.IsNaN(float64(values[rows[i]*step])) {
				bin = 0
			}
			bins[rows[i]] = bin
		}
	}
}

// binned is rows as bins, column after column.
type binned struct {
	bins         []uint8
	rows, stride int
}

// pad rounds a number of rows up to what [kernel.MoveRows] is quickest on.
func pad(rows int) int {
	unit := kernel.Tile
	if rows <= 16 {
		unit = 8
	}
	return (rows + unit - 1) / unit * unit
}

// resize makes room, and leaves slack bytes after the last column.
func (b *binned) resize(rows, features, slack int) {
	// An odd number of cache lines keeps the columns from competing for the same places in the cache.
	const line = 64
	b.rows, b.stride = rows, pad(rows)+line
	b.bins = resized(b.bins, features*b.stride+slack)
}

func (b *binned) column(feature int) []uint8 { return b.bins[feature*b.stride:][:b.rows] }

// resized keeps the memory of values if it suffices, with whatever it holds.
func resized[T any](values []T, n int) []T { return slices.Grow(values[:0], n)[:n] }
