package autofamily

import (
	"math"
	"math/bits"

	"github.com/gaggle/gaggle/internal/base/onnx"
	"github.com/gaggle/gaggle/ml/mlp"
)

// placedCells is what the networks of an exported model share on the way to their inputs. All columns
// go through the same few operators, so that a wide table does not make a graph that is slow to load.
type placedCells struct {
	columns []mlp.Column
	// A cell lies a fraction of the way from the entry at its place, in any of its column's tables, to
	// the next. Each of these is a matrix with a column for each feature.
	places, fractions, squashed onnx.Value
}

// knotsOf takes the codes of categories for knots, on which every cell then lies exactly.
func knotsOf(column mlp.Column) []float32 {
	if column.Categories == 0 {
		return column.Knots
	}
	codes := make([]float32, column.Categories)
	for code := range codes {
		codes[code] = float32(code)
	}
	return codes
}

func placeCells(columns []mlp.Column, cells onnx.Value) placedCells {
	// knots has those of all columns, end to end, and widths the distance from each to the next.
	var knots, widths, firsts, lasts, counts []float64
	longest := 0
	for _, column := range columns {
		own := knotsOf(column)
		firsts, lasts = append(firsts, float64(len(knots))), append(lasts, float64(len(knots)+len(own)-1))
		counts, longest = append(counts, float64(len(own))), max(longest, len(own))
		for k, knot := range own {
			width := math.Inf(1) // The fraction stays 0 after the last knot.
			if k+1 < len(own) && own[k+1] > knot {
				width = float64(own[k+1]) - float64(knot)
			}
			knots, widths = append(knots, float64(knot)), append(widths, width)
		}
	}

	g, missing := cells.Graph(), cells.IsNaN()
	zero, allKnots, first, last := g.Scalar(0), g.Doubles(knots), g.Doubles(firsts), g.Doubles(lasts)
	cells = missing.Where(zero, cells)
	// A binary search finds the last knot that is below the cell, or else the first.
	found := first
	for step := 1 << bits.Len(uint(longest)) / 2; step > 0; step /= 2 {
		tried := found.Add(g.Scalar(float64(step))).Min(last)
		found = allKnots.Gather(tried.Cast(onnx.Int64)).Less(cells).Where(tried, found)
	}
	knot := found.Cast(onnx.Int64)
	return placedCells{
		columns:   columns,
		places:    missing.Where(g.Doubles(counts), found.Sub(first)).Cast(onnx.Int64),
		fractions: cells.Sub(allKnots.Gather(knot)).Div(g.Doubles(widths).Gather(knot)).Clip(0, 1),
		squashed:  cells.Div(cells.Mul(cells).Div(g.Scalar(9)).Add(g.Scalar(1)).Sqrt()),
	}
}

// inputs are those of one network.
func (p placedCells) inputs(lookups []mlp.Lookup) onnx.Value {
	var (
		// entries has all tables, end to end. Each is one longer than usual, for a missing cell to have a next entry.
		entries []float32
		// These have an element for each input. It has either a table's scale or that of the squashed number.
		columns, starts             []int64
		tableScales, squashedScales []float32
	)
	add := func(column, start int, tableScale, squashedScale float32) {
		columns, starts = append(columns, int64(column)), append(starts, int64(start))
		tableScales, squashedScales = append(tableScales, tableScale), append(squashedScales, squashedScale)
	}
	longest := 0
	for column, lookup := range lookups {
		for _, table := range lookup.Tables {
			add(column, len(entries), lookup.Scale, 0)
			entries = append(append(entries, table...), table[len(table)-1])
		}
		if c := p.columns[column]; c.Categories == 0 {
			// It reads the first entries for nothing.
			add(column, 0, 0, lookup.Scale)
			longest = max(longest, len(c.Knots)+2)
		}
	}
	entries = append(entries, make([]float32, max(0, longest-len(entries)))...)

	g := p.places.Graph()
	allEntries, places := g.Floats(entries, len(entries)), p.places.GatherColumns(columns).Add(g.Ints(starts...))
	low, high := allEntries.Gather(places), allEntries.Gather(places.Add(g.Ints(1)))
	fromTables := low.Add(high.Sub(low).Mul(p.fractions.GatherColumns(columns))).Mul(g.Floats(tableScales, len(columns)))
	return fromTables.Add(p.squashed.GatherColumns(columns).Mul(g.Floats(squashedScales, len(columns))))
}
