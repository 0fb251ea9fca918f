package trees

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/learn/family"
)

func TestOnlyTheRootsHaveASizeAndItIsSteady(t *testing.T) {
	for _, classes := range []int{0, 2, 5} {
		table := randomTable(3, 500, 4, classes)
		works, sizes := local(1, table.whole()), map[string][]float64{}
		table.train(t, 5, func(ctx context.Context, task family.Task, fold func(int, int, family.Answer)) error {
			return works(ctx, task, func(shard, rows int, answer family.Answer) {
				sizes[family.Form(task)] = append(sizes[family.Form(task)], family.Size(task, answer))
				fold(shard, rows, answer)
			})
		})
		roots := sizes["roots"]
		require.Len(t, roots, 5)
		for round := range len(roots) - 1 {
			require.InEpsilon(t, roots[round], roots[round+1], 0.5)
		}
		require.NotEmpty(t, sizes["leaves"])
		require.Subset(t, []float64{0}, sizes["leaves"])
	}
}
