package gaggletest

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// FillDisk limits the size of this process's files until makeRoom is called or the test ends.
// That fails a write part-way, as a full disk does, and needs no mount.
func FillDisk(t testing.TB, largestFile uint64) (makeRoom func()) {
	var limit syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: largestFile, Max: limit.Max}))
	makeRoom = func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)) }
	t.Cleanup(makeRoom)
	return makeRoom
}
