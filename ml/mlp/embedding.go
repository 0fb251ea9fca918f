package mlp

import (
	"math"

	"github.com/gaggle/gaggle/ml/internal/kernel/f32"
)

// An embedding turns the cells of a table into the inputs of a network.
//
// Each column has some learned tables, and each table gives one input. A table
// has an entry for each category, or for each knot of a number, and a last one
// for a missing cell. Between two knots it is read along a straight line. The
// weights of a number's table are not its entries, but the rises from the middle
// knot outwards, so that what a row teaches reaches its neighbours too (the ramps
// of Gorishniy and others, NeurIPS 2022). A number is also an input of its own,
// squashed. All inputs of a column are multiplied by its learned scale.
type embedding struct {
	columns        []embedded
	scales, tables []float32
	// entries has the layout of tables, and is made from them by tabulate.
	entries []float32

	// These have a row for each column, and a number for each example. forward
	// replaces each number in cells by its squashed value. The example lies a
	// fraction of the way from the entry at its place to the next one.
	cells, fractions f32.Matrix
	places           [][]int32

	keys []int32
	sums []float32
}

// embedded is a column, with its place among the inputs and the weights.
type embedded struct {
	Column
	// It has so many tables, one after the other, of so many entries.
	tables, entries        int
	firstInput, firstEntry int
	// keys are the knots that part two ramps, as [keyOf] gives them, padded to one less than a power of two.
	keys []int32
}

func (c *embedded) isNumber() bool { return c.Categories == 0 }

func (c *embedded) table(all []float32, i int) []float32 {
	return all[c.firstEntry+i*c.entries:][:c.entries]
}

// keyOf orders numbers as integers, which can be compared without a branch.
func keyOf(v float32) int32 {
	bits := int32(math.Float32bits(v))
	return bits ^ bits>>31&math.MaxInt32
}

// newEmbedding reads scales and tables where they lie. Call tabulate whenever they have changed.
func newEmbedding(l layout, capacity int, scales, tables []float32) *embedding {
	e := &embedding{
		columns: l.columns, scales: scales, tables: tables, entries: make([]float32, l.tables),
		cells: newMatrix(f32.Pad(len(l.columns)), capacity), fractions: newMatrix(len(l.columns), capacity),
		keys: make([]int32, capacity),
	}
	longest := 0
	for _, column := range l.columns {
		e.places, longest = append(e.places, make([]int32, capacity)), max(longest, column.entries)
	}
	e.sums = make([]float32, longest)
	e.tabulate()
	return e
}

func (e *embedding) tabulate() {
	copy(e.entries, e.tables)
	for c := range e.columns {
		column := &e.columns[c]
		if !column.isNumber() {
			continue
		}
		for t := range column.tables {
			entries, middle := column.table(e.entries, t)[:len(column.Knots)], len(column.Knots)/2
			for k := middle + 1; k < len(entries); k++ {
				entries[k] += entries[k-1]
			}
			for k := middle - 1; k >= 0; k-- {
				entries[k] += entries[k+1]
			}
		}
	}
}

// forward fills inputs from the cells of n examples.
func (e *embedding) forward(inputs f32.Matrix, n int) {
	for c := range e.columns {
		column, scale := &e.columns[c], e.scales[c]
		cells, places, fractions := e.cells.Row(c)[:n], e.places[c][:n], e.fractions.Row(c)[:n]
		if !column.isNumber() {
			column.placeCategories(cells, places)
			for t := range column.tables {
				entries, out := column.table(e.entries, t), inputs.Row(column.firstInput + t)[:n]
				for i, place := range places {
					out[i] = scale * entries[place]
				}
			}
			continue
		}
		if column.tables > 0 {
			column.placeNumbers(cells, places, fractions, e.keys[:n])
		}
		for t := range column.tables {
			entries, out := column.table(e.entries, t), inputs.Row(column.firstInput + t)[:n]
			for i, place := range places {
				low := entries[place]
				out[i] = scale * (low + float32(fractions[i]*(entries[place+1]-low)))
			}
		}
		squash(cells)
		f32.Blend(inputs.Row(column.firstInput + column.tables)[:n], scale, cells, 0, cells)
	}
}

// placeCategories takes whatever is not the number of a category as missing.
func (c *embedded) placeCategories(cells []float32, places []int32) {
	for i, v := range cells {
		places[i] = int32(c.Categories)
		if v >= 0 && v < float32(c.Categories) {
			places[i] = int32(v)
		}
	}
}

// placeNumbers searches the knots for all the cells side by side. A missing
// cell lies all the way from the last knot to the entry after it.
func (c *embedded) placeNumbers(cells []float32, places []int32, fractions []float32, keys []int32) {
	places, fractions, keys = places[:len(cells)], fractions[:len(cells)], keys[:len(cells)]
	for i, v := range cells {
		keys[i], places[i] = keyOf(v), 0
	}
	for half := int32(len(c.keys)+1) / 2; half > 0; half /= 2 {
		bounds := c.keys[half-1:]
		for i, key := range keys {
			places[i] += half & int32((int64(bounds[places[i]])-int64(key))>>63)
		}
	}
	for i, v := range cells {
		low, high := c.Knots[places[i]], c.Knots[min(int(places[i])+1, len(c.Knots)-1)]
		switch {
		case math.IsNaN(float64(v)):
			places[i], fractions[i] = int32(len(c.Knots)-1), 1
		case v < low || low == high:
			fractions[i] = 0
		case v > high:
			fractions[i] = 1
		default:
			fractions[i] = float32((float64(v) - float64(low)) / (float64(high) - float64(low)))
		}
	}
}

// squash bends numbers into ±3, so that no outlier rules a step. A missing one becomes 0.
func squash(cells []float32) {
	const far = 1e9
	for i, v := range cells {
		switch {
		case -far < v && v < far:
			cells[i] = v / float32(math.Sqrt(float64(1+float32(v*v*(1.0/9)))))
		case math.IsNaN(float64(v)):
			cells[i] = 0
		default:
			cells[i] = float32(math.Copysign(3, float64(v)))
		}
	}
}

// backward takes the slopes by the inputs of the n examples that last went
// forward, and adds to the gradients of the scales and of the tables.
func (e *embedding) backward(inputSlopes f32.Matrix, n int, scales, tables []float32) {
	for c := range e.columns {
		column := &e.columns[c]
		places, fractions, sums := e.places[c][:n], e.fractions.Row(c)[:n], e.sums[:column.entries]
		byScale := float32(0)
		for t := range column.tables {
			clear(sums)
			if slopes := inputSlopes.Row(column.firstInput + t)[:n]; column.isNumber() {
				for i, place := range places {
					upper := float32(slopes[i] * fractions[i])
					sums[place] += slopes[i] - upper
					sums[place+1] += upper
				}
			} else {
				for i, place := range places {
					sums[place] += slopes[i]
				}
			}
			byScale += dot(sums, column.table(e.entries, t))
			sumInwards(sums[:len(column.Knots)])
			gradient := column.table(tables, t)
			f32.Blend(gradient, 1, gradient, e.scales[c], sums)
		}
		if column.isNumber() {
			byScale += dot(e.cells.Row(c)[:n], inputSlopes.Row(column.firstInput+column.tables))
		}
		scales[c] += byScale
	}
}

// sumInwards turns the slopes by a number's entries into those by its rises.
func sumInwards(slopes []float32) {
	middle := len(slopes) / 2
	for k := len(slopes) - 1; k > middle; k-- {
		slopes[k-1] += slopes[k]
	}
	for k := range middle {
		slopes[k+1] += slopes[k]
	}
}

func dot(a, b []float32) (sum float32) {
	for i, v := range b[:len(a)] {
		sum += float32(a[i] * v)
	}
	return sum
}
