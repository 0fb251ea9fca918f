package grid

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCellsComeBackExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	g := New(3)
	var want []uint64
	for i := range 4*g.chunkRows + 5 {
		row := []float64{float64(random.IntN(2e6)-1e6) / 1000, Word(i % MaxWords), Missing()}
		switch i / g.chunkRows {
		case 1:
			row[2] = random.NormFloat64()
		case 2:
			row[2] = math.MinInt32 + 3
		}
		g.Append(row)
		want = append(want, math.Float64bits(row[0]), math.Float64bits(row[1]), math.Float64bits(row[2]))
	}
	g.Complete()

	var got []uint64
	for _, row := range g.All() {
		got = append(got, math.Float64bits(row[0]), math.Float64bits(row[1]), math.Float64bits(row[2]))
	}
	require.Equal(t, want, got)
	for i, cell := range g.Column(1) {
		require.Equal(t, i%MaxWords, Code(cell))
	}
	for i, packed := range []bool{true, false, false, true, true} {
		require.Equal(t, packed, g.chunks[i].exact == nil, "chunk %d", i)
	}
}
