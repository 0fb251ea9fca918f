package table

import (
	"bytes"
	"math"

	"github.com/gaggle/gaggle/internal/data/reader"
)

// A drift notices that a later file's column is unlike the training data's, as it is in another unit.
type drift struct {
	// far cells are beyond anything usual, and below and above ones are in the tails.
	cells, far, below, above int
	example                  string
}

func (d *drift) add(c *Column, value float64, rows reader.Rows, at int) {
	const odd, far = 3, 10
	z := (value - c.Mean) / c.Scale
	if d.cells++; math.Abs(z) <= odd-1 || c.Mean == 0 && c.Scale == 1 {
		return // A column that is not scaled says nothing of its training values.
	}
	if c.Squash > 0 {
		z = c.feature(value) / 2
	}
	// 11% is 0.11, where training may have had the percentage as a plain 11.
	percent := math.Abs(100*value-c.Mean) <= odd*c.Scale && bytes.HasSuffix(rows.Text(at), []byte("%"))
	switch {
	case math.Abs(z) > far || percent:
		d.far++
	case z > odd:
		d.above++
	case z < -odd:
		d.below++
	default:
		return
	}
	if d.example == "" {
		d.example = string(rows.Text(at))
	}
}

func (d *drift) isFar() bool {
	const enough = 10
	return 2*d.far > d.cells || d.cells >= enough && 10*(d.far+max(d.below, d.above)) >= 9*d.cells
}
