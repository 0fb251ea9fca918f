package checkpoint

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/ml/classic"
)

func TestAFullDiskWarnsOnceAndLeavesTheLastGoodOne(t *testing.T) {
	f := open(t, t.TempDir())
	f.saveRounds("aa", 0, stateAfter(1), stateAfter(2))

	gaggletest.FillDisk(t, 1<<20)
	large := stateAfter(3)
	large.Learner = make([]byte, 2<<20)

	f.saveRounds("aa", 2, large, large)
	require.Equal(t, 1, strings.Count(f.logged.String(), "cannot save a checkpoint"))
	require.Equal(t, stateAfter(2), f.latest("aa"))
	require.Len(t, f.names(), 2)
}

func TestCopiesWaitForRoomOnTheDisk(t *testing.T) {
	f := open(t, t.TempDir())
	copies, err := f.Copies("aa", f.log())
	require.NoError(t, err)
	arrival := func(name string) *dataset.Set {
		builder := classic.NewBlockBuilder(1 << 18)
		builder.Append(make([]float64, 1<<18), 0)
		return &dataset.Set{Shards: []dataset.Shard{{Name: name, Block: builder.Block()}}}
	}

	makeRoom := gaggletest.FillDisk(t, 1<<20)
	copies.Keep(arrival("train1"))
	copies.Keep(arrival("train2"))
	require.Equal(t, 1, strings.Count(f.logged.String(), "cannot keep a copy"))
	require.Empty(t, copies.Names())
	makeRoom()
	copies.Keep(arrival("train3"))
	require.Equal(t, []string{"train1", "train2", "train3"}, copies.Names())
}
