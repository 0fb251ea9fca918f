package doctor

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
)

// The tolerance has least room where a column sums to 1e10, and sorted labels keep the terms from cancelling.
func TestToleranceAtItsLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	rows := make([][3]float64, 20_000)
	for i := range rows {
		rows[i] = [3]float64{float64(random.IntN(1e6)), float64(random.IntN(16)), float64(3 * i / len(rows))}
	}
	build := func() *classic.Block {
		builder := classic.NewBlockBuilder(2)
		for _, row := range rows {
			builder.Append(row[:2], int(row[2]))
		}
		return builder.Block()
	}
	q := &question{part: dataset.Shard{Block: build()}}
	e := exam{questions: []*question{q}}
	require.NoError(t, e.solve(t.Context(), 2, 3))
	flaw := func() string {
		var delta ml.Delta
		require.NoError(t, e.task.Task.(*family.DeltaTask).Task.Run(t.Context(), ml.NewWorkers(1), build(), 0, &delta))
		return q.compare(delta.F64)
	}

	slices.Reverse(rows)
	require.Empty(t, flaw())
	for range 5 {
		cell := &rows[random.IntN(len(rows))][0]
		*cell++
		require.Contains(t, flaw(), "differs")
		*cell--
	}
}
