package classic

import (
	"bytes"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func rowsIn(shard *Block) [][]float64 {
	rows := make([][]float64, shard.Rows())
	for i := range rows {
		rows[i] = make([]float64, shard.Features()+1)
		rows[i][shard.Features()] = float64(shard.Row(i, rows[i]))
	}
	return rows
}

func TestShardKeepsItsRowsInMemoryAndInBinary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := shape{rows: rapid.IntRange(1, 100).Draw(t, "rows"), features: rapid.IntRange(0, 20).Draw(t, "features"), classes: 5}
		if rapid.IntRange(0, 30).Draw(t, "wider than the buffer") == 30 {
			s.rows, s.features = 3, 5000
		}
		rows := s.rowsOf(rand.New(rand.NewPCG(1, 2)))
		if s.features > 0 {
			rows[s.rows/2][0] = rapid.Float64().Draw(t, "value")
		}
		shard := shardOf(rows)
		require.True(t, slices.EqualFunc(rows, rowsIn(shard), slices.Equal))

		var b bytes.Buffer
		size, err := shard.WriteTo(&b)
		require.NoError(t, err)
		b.WriteString("next")
		read, err := ReadBlock(&b, size)
		require.NoError(t, err)
		require.True(t, slices.EqualFunc(rows, rowsIn(read), slices.Equal))
		require.Equal(t, "next", b.String())
	})
}

func TestLabelsBeyond32BitsStayNoClass(t *testing.T) {
	require.Equal(t, [][]float64{{math.MaxInt32}, {math.MinInt32}}, rowsIn(shardOf([][]float64{{1 << 32}, {-1 << 32}})))
}

func allocatedBy(do func()) int64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	do()
	runtime.ReadMemStats(&after)
	return int64(after.TotalAlloc - before.TotalAlloc)
}

func TestShardTakesLittleMoreThanItsMatrix(t *testing.T) {
	for _, s := range []shape{{rows: 1, features: 16}, {rows: 1500, features: 16}, {rows: 50000, features: 4}, {rows: 20000, features: 33}, {rows: 1500, features: 784}} {
		var shard *Block
		row := make([]float64, s.features)
		allocated := allocatedBy(func() {
			builder := NewBlockBuilder(s.features)
			for range s.rows {
				builder.Append(row, 1)
			}
			shard = builder.Block()
		})
		matrix := int64(8 * s.rows * (s.features + 1))
		require.GreaterOrEqual(t, shard.Size(), int64(8*s.rows*s.features), s)
		require.LessOrEqual(t, shard.Size(), matrix*11/10+400, s)
		if !raceDetector { // which makes slices.Grow allocate twice
			require.LessOrEqual(t, allocated, matrix*5/4+20000, s)
		}
	}
}
