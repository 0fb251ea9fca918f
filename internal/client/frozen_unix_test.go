//go:build unix

package client_test

import (
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/client"
	"github.com/gaggle/gaggle/internal/gaggletest"
	"github.com/gaggle/gaggle/internal/nodetest"
	"github.com/gaggle/gaggle/internal/params"
)

func TestAFrozenGoCoordinatorDoesNotHangItsClient(t *testing.T) {
	dir := t.TempDir()
	nodetest.WriteShard(t, dir+"/train_letters1.txt", 10, 3, 2, 1)
	nodetest.WriteShard(t, dir+"/validate_letters.txt", 10, 3, 2, 2)
	node := nodetest.Start(t, nodetest.Config{Script: nodetest.Always(nodetest.Silent)})
	require.NoError(t, os.WriteFile(dir+"/nodes.txt", []byte(node.Address()), 0o644))
	coordinator := gaggletest.Serve(t, dir, "coordinator", "0", "1")

	ended := make(chan error)
	go func() {
		_, err := client.Client{Address: coordinator.Address(), Patience: 3 * time.Second}.Train(t.Context(), "nodes.txt", params.Params{Data: dir})
		ended <- err
	}()
	node.AwaitCalls("train", 1)
	coordinator.Signal(syscall.SIGSTOP)
	require.ErrorContains(t, <-ended, "has not answered for 3s")
}
