package table

import "math"

// Moments gathers a column's mean and spread. It sums distances from the first value, which
// keeps the precision of a column such as timestamps and gives a constant one no spread at all.
type Moments struct {
	count               int
	first, sum, squares float64
}

// Add takes one value.
func (m *Moments) Add(value float64) {
	if m.count == 0 {
		m.first = value
	}
	// The conversions forbid fused multiply-adds, so all processors agree.
	distance := float64(value) - m.first
	m.count, m.sum, m.squares = m.count+1, m.sum+distance, m.squares+float64(distance*distance)
}

// Mean is 0 without values.
func (m *Moments) Mean() float64 { return m.first + m.sum/float64(max(m.count, 1)) }

// Scale is the standard deviation over so many rows, those not added being filled with the
// mean. It is 1 for a constant column.
func (m *Moments) Scale(rows int) float64 {
	variance := (m.squares - m.sum*m.sum/float64(max(m.count, 1))) / float64(rows)
	if variance > 0 {
		return math.Sqrt(variance)
	}
	return 1
}
