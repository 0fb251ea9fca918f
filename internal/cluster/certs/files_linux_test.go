package certs_test

import (
	"os"
	"runtime"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/cluster/certs"
)

func TestFilesOfAnotherUserAreNotSaidToNeedMaking(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Chmod(dir, 0))
	t.Cleanup(func() { require.NoError(t, os.Chmod(dir, 0o700)) })
	failure := make(chan error)
	go func() {
		// Root may read anything, so this thread becomes nobody. It stays locked, and so ends with the goroutine.
		const nobody = 65534
		runtime.LockOSThread()
		_ = syscall.Setfsuid(nobody) // It does nothing for other users.
		_, _, err := certs.LoadSite(dir)
		failure <- err
	}()
	require.ErrorContains(t, <-failure, "permission denied); give that folder to the user who runs gaggle")
}
