package table_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/data/table"
)

func TestEqualRowsShareAHashUnlessTheyAreSeparateCases(t *testing.T) {
	hashes := func(lines []string) (all []uint64) {
		split, err := splitLines(t, "a,b,y", lines, table.Options{Seed: 1, Hashed: true})
		require.NoError(t, err)
		for _, row := range encodedRows(t, split, split.Training) {
			all = append(all, row.Hash)
		}
		return all
	}
	for name, line := range map[string]func(int, *rand.Rand) string{
		"rows that differ in the label": func(_ int, random *rand.Rand) string {
			return fmt.Sprintf("%d,%[1]d,c%d", random.IntN(400), random.IntN(2))
		},
		"few values": func(i int, _ *rand.Rand) string { return fmt.Sprintf("%d,%d,c%d", i%20, i%21, i%2) },
	} {
		lines := linesOf(1000, line)
		want := hashes(lines)
		slices.Reverse(lines)
		require.Equal(t, want, hashes(lines), name)
		require.Len(t, slices.Compact(want), 1000, name)
	}

	copied := slices.Repeat(linesOf(200, func(i int, random *rand.Rand) string {
		return fmt.Sprintf("%.4f,%.4f,c%d", random.Float64(), random.Float64(), i%2)
	}), 5)
	require.Len(t, slices.Compact(hashes(copied)), 200)
}
