package checkpoint

import (
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// A limit on the size of files fails a write part-way, as a full disk does, and needs no mount.
func TestAFullDiskWarnsOnceAndLeavesTheLastGoodOne(t *testing.T) {
	f := open(t, t.TempDir())
	f.saveRounds("aa", 0, stateAfter(1), stateAfter(2))

	var limit syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	defer func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)) }()
	large := stateAfter(3)
	large.Learner = make([]byte, 2<<20)

	f.saveRounds("aa", 2, large, large)
	require.Equal(t, 1, strings.Count(f.logged.String(), "cannot save a checkpoint"))
	require.Equal(t, stateAfter(2), f.latest("aa"))
	require.Len(t, f.names(), 2)
}
