package trees

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/data/table"
)

func TestValidationRowsComeFromEveryFoldAlike(t *testing.T) {
	random, hashes := rand.New(rand.NewPCG(1, 2)), make([]uint64, 4000)
	for i := range hashes {
		hashes[i] = random.Uint64()
	}
	for stream := range uint64(4) {
		kept, _, err := table.SplitByHash(hashes, make([]int32, len(hashes)), 0.2, stream)
		require.NoError(t, err)
		for seed := range uint64(4) {
			var sizes [Folds]int
			for _, row := range kept {
				sizes[Fold(hashes[row], seed)]++
			}
			for _, size := range sizes {
				require.InDelta(t, len(kept)/Folds, size, 80, "stream %d, seed %d", stream, seed)
			}
		}
	}
}
