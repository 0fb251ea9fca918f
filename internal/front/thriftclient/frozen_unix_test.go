//go:build unix

package thriftclient_test

import (
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/internal/dev/nodetest"
	"github.com/gaggle/gaggle/internal/front/thriftclient"
	"github.com/gaggle/gaggle/internal/learn/params"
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
		_, err := thriftclient.Client{Address: coordinator.Address(), Patience: 3 * time.Second}.Train(t.Context(), "nodes.txt", params.Params{Data: dir})
		ended <- err
	}()
	node.AwaitCalls("train", 1)
	coordinator.Signal(syscall.SIGSTOP)
	require.ErrorContains(t, <-ended, "has not answered for 3s")
}
