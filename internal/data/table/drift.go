package table

import (
	"bytes"
	"fmt"
	"math"

	"github.com/gaggle/gaggle/internal/data/reader"
	"github.com/gaggle/gaggle/internal/data/text"
)

// A drift notices that a later file's column is unlike the training data's, as it is in another unit.
type drift struct {
	// far cells are beyond anything usual, and below and above ones are in the tails.
	cells, far, below, above int
	example                  string
	// absurd cells are so far out that one decides its row's prediction. The first is on absurdLine.
	absurd, absurdLine int
	firstAbsurd        string
}

func (d *drift) add(c *Column, value float64, rows reader.Rows, at int) {
	const odd, far, absurd = 3, 10, 100
	z := (value - c.Mean) / c.Scale
	if d.cells++; math.Abs(z) <= odd-1 || c.Mean == 0 && c.Scale == 1 {
		return // A column that is not scaled says nothing of its training values.
	}
	if c.Squash > 0 {
		z = c.feature(value) / 2
	}
	if math.Abs(z) > absurd && !c.Coded {
		if d.absurd++; d.absurd == 1 {
			d.absurdLine, d.firstAbsurd = rows.Line(), string(rows.Text(at))
		}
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

// usualRange gives a coded column the mean and the scale by which a drift is judged. It takes in
// every common number, since a sentinel that training saw often is no sign of another unit.
func (c *ColumnSummary) usualRange() (middle, scale float64) {
	bulk := c.bulk()
	scale = bulk.spread()
	for bits, cells := range c.Numbers {
		if cells > 1 && 20*cells >= c.NumberCells {
			scale = max(scale, math.Abs(math.Float64frombits(bits)-bulk.median)/2)
		}
	}
	return bulk.median, scale
}

// notes is empty if the column is like the training data's.
func (d *drift) notes(c *Column, file reader.Layout, at int) []string {
	switch {
	case d.isFar():
		return []string{fmt.Sprintf("%s: %s lies far outside what training saw, with numbers such as %s where those were around %s; check its unit, as the predictions may be wrong",
			file.Name, file.Column(at), text.Quote(d.example), text.Quote(fmt.Sprintf("%.3g", c.Mean)))}
	case d.absurd > 0:
		cause := fmt.Sprintf("lies far from the column's training values, so its row's prediction may be wrong (%s in all); if it stands for no value, leave the cell empty", text.Count(d.absurd, "such cell"))
		return []string{file.CellError(d.absurdLine, at, d.firstAbsurd, cause).Error()}
	}
	return nil
}

func (d *drift) isFar() bool {
	const enough = 10
	return 2*d.far > d.cells || d.cells >= enough && 10*(d.far+max(d.below, d.above)) >= 9*d.cells
}
