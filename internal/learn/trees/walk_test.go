package trees

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

// anyTree has moves that a model file may hold, and that no grower would make.
func anyTree(random *rand.Rand, features int) Tree {
	tree := Tree{Values: make([]float32, 1+random.IntN(12))}
	for leaf := range tree.Values {
		tree.Values[leaf] = float32(random.NormFloat64())
	}
	for range random.IntN(2*len(tree.Values) - 1) {
		to := 1 + random.IntN(len(tree.Values)-1)
		m := Move{Column: random.Uint32N(uint32(features)), From: uint8(random.IntN(to)), To: uint8(to)}
		for range 1 + random.IntN(3) {
			m.Low, m.Span = uint8(random.IntN(24)-4), uint8(random.IntN(256)>>random.IntN(8))
			tree.Moves = append(tree.Moves, m)
		}
	}
	return tree
}

func TestAFewRowsGetTheBitsThatTheyGetAmongMany(t *testing.T) {
	for _, classes := range []int{0, 2, 3, 4} {
		table, random := randomTable(uint64(classes), 100, 5, classes), rand.New(rand.NewPCG(1, uint64(classes)))
		grown := table.train(t, 3, local(1, table.whole())).Model()
		all := grown.Trees
		for range 40 * grown.width() {
			all = append(all, anyTree(random, len(grown.Columns)))
		}
		if classes == 3 { // No walker can hold this tree.
			all[len(all)-1] = Tree{Values: []float32{1, 2}}
			for i := range 2 * maxPairs {
				all[len(all)-1].Moves = append(all[len(all)-1].Moves, Move{Column: uint32(i % 2), To: 1, Low: 3})
			}
		}
		m, err := NewModel(grown.Frame, all)
		require.NoError(t, err)

		features, want := table.features(), make([]float64, len(table.rows)*m.Outputs())
		m.Predict(features, len(table.rows), want)
		for first := range len(table.rows) - walkRows {
			rows := 1 + first%walkRows
			got := make([]float64, rows*m.Outputs())
			m.Predict(features[first*len(m.Columns):], rows, got)
			require.Equal(t, want[first*m.Outputs():][:len(got)], got, "%d rows from %d on", rows, first)
		}
	}
}
