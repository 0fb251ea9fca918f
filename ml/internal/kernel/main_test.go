package kernel

import (
	"flag"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gaggle/gaggle/internal/dev/guardpage"
)

func TestMain(m *testing.M) {
	// Flags on the command line are parsed later, and win.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// A trial is one random case for one instruction set.
type trial struct {
	*rapid.T
	Set
	random *rand.Rand
}

func eachSet(t *testing.T, property func(t trial)) {
	for _, isa := range Supported() {
		t.Run(string(isa), rapid.MakeCheck(func(t *rapid.T) {
			property(trial{t, For(isa), rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))})
		}))
	}
}

func (t trial) between(low, high int, name string) int {
	return rapid.IntRange(low, high).Draw(t.T, name)
}

// values returns small integers, whose sums are exact in any order. A guard
// page follows them, and the sentinels before them are checked after the trial.
func values[T float32 | float64 | uint8 | int32 | int64](t trial, n int) []T {
	const sentinels = 16
	all := guardpage.Before[T](t.T, sentinels+n)
	for i := range all {
		all[i] = T(t.random.IntN(15) - 7)
	}
	before := slices.Clone(all[:sentinels])
	t.Cleanup(func() { require.Equal(t, before, all[:sentinels], "sentinels") })
	return all[sentinels:]
}

// matrixOf has random gaps between its rows, and none after the last.
func matrixOf[T float32 | float64](t trial, rows, cols int) Matrix[T] {
	stride := cols + t.random.IntN(4)
	return Matrix[T]{values[T](t, max((rows-1)*stride+cols, 0)), stride}
}

func requireSame[T comparable](t trial, want, got []T) {
	if !slices.Equal(want, got) {
		require.Equal(t, want, got)
	}
}
