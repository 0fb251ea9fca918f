package grid

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCellsOfFewDigitsAtAnyScaleTakeFourBytes(t *testing.T) {
	cells := []float64{12345678, -1.2345e-9, 0, 0.1, -99.999999, Missing(), Word(0), Word(MaxWords - 1)}
	for extra, fits := range map[float64]bool{1: true, math.Pi: false, 1e9: false, 1e-20: false} {
		g := New(1)
		for _, cell := range append(cells, extra) {
			g.Append([]float64{cell})
		}
		g.Complete()
		require.Equal(t, fits, g.chunks[0].exact == nil)
		for i, row := range g.All() {
			want := math.Float64bits(append(cells, extra)[i])
			require.Equal(t, want, math.Float64bits(row[0]))
			require.Equal(t, want, math.Float64bits(g.Cell(i, 0)))
		}
	}
}
