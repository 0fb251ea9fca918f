package nodetest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

// WriteShard writes a plain shard of random digits and labels. One seed gives one file.
func WriteShard(t testing.TB, path string, rows, features, classes int, seed uint64) {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	var text []byte
	for range rows {
		for range features {
			text = fmt.Appendf(text, "%d,", random.IntN(10))
		}
		text = fmt.Appendf(text, "%d\n", random.IntN(classes))
	}
	require.NoError(t, os.WriteFile(path, text, 0o644))
}
