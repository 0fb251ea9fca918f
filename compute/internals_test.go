package compute

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/gen-go/gaggle"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/ml"
)

func shardFile(t *testing.T) (string, os.FileInfo) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "train.txt")
	require.NoError(t, os.WriteFile(path, []byte("1,2,0\n"), 0o644))
	info, err := os.Stat(path)
	require.NoError(t, err)
	return path, info
}

func TestLooksAreTrustedOnlyAfterTheirTick(t *testing.T) {
	_, info := shardFile(t)
	_, other := shardFile(t)
	at := func(seconds time.Duration) time.Time { return changeTime(info).Add(seconds * time.Second) }

	require.False(t, fileRead{info, at(1), at(1)}.serves(info, at(60)), "read within the tick")
	require.True(t, fileRead{info, at(1), at(1)}.serves(info, at(0)), "read while the task waited")
	require.True(t, fileRead{info, at(3), at(3)}.serves(info, at(60)), "read after the tick")
	require.False(t, fileRead{info, at(3), at(3)}.serves(other, at(60)), "another file")
	require.False(t, fileRead{info, at(-100), at(-99)}.serves(info, at(-90)), "dated in the future, and new here")
	require.True(t, fileRead{info, at(-100), at(-97)}.serves(info, at(-90)), "dated in the future, and seen a tick before")
}

func TestARestingFileIsParsedOnce(t *testing.T) {
	path, info := shardFile(t)
	time.Sleep(time.Until(changeTime(info).Add(timestampTick + time.Millisecond)))

	for name, capacity := range map[string]int64{"cached": 1 << 20, "too large to cache": 0} {
		files := newShardFiles(dataset.Reader{}, newCache(capacity), 2)
		blocks, releases := make([]ml.Block, 8), make([]func(), 8)
		var tasks errgroup.Group
		for i := range blocks {
			tasks.Go(func() (err error) {
				blocks[i], releases[i], err = files.open(t.Context(), path)
				return err
			})
		}
		require.NoError(t, tasks.Wait())
		for i, block := range blocks {
			require.Same(t, blocks[0], block, name)
			releases[i]()
		}
		_, _, err := files.open(t.Context(), path+".missing")
		require.ErrorIs(t, err, os.ErrNotExist)
		require.Empty(t, files.inUse)

		later, _, err := files.open(t.Context(), path)
		require.NoError(t, err)
		require.Equal(t, capacity > 0, later == blocks[0], name)
	}
}

func TestWaitingTasksHoldFewFiles(t *testing.T) {
	path, _ := shardFile(t)
	t.Chdir(filepath.Dir(path))
	files := newShardFiles(dataset.Reader{}, newCache(0), 1)
	_, release, err := files.open(t.Context(), "train.txt")
	require.NoError(t, err)
	for range 2 {
		_, _, err = files.open(t.Context(), "./train.txt")
		require.NoError(t, err)
	}

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, _, err = files.open(ctx, "././train.txt")
	require.ErrorIs(t, err, context.DeadlineExceeded)
	release()
	_, _, err = files.open(t.Context(), "././train.txt")
	require.NoError(t, err)
}

func callerAt(t *testing.T, config Config, peer wire.Peer, stop func()) *caller {
	t.Helper()
	node, err := Listen(config)
	require.NoError(t, err)
	require.NoError(t, node.server.Close())
	return &caller{node: node, peer: peer, stopNode: stop}
}

func TestAStrangerCannotShutTheNodeDown(t *testing.T) {
	stopped := false
	c := callerAt(t, Config{Token: "secret"}, wire.Peer{Addr: netip.MustParseAddrPort("192.0.2.1:1")}, func() { stopped = true })
	_, refused := errors.AsType[*gaggle.Refused](c.ShutDown(t.Context(), "guess"))
	require.True(t, refused)
	require.False(t, stopped)
	require.NoError(t, c.ShutDown(t.Context(), "secret"))
	require.True(t, stopped)
}

func TestARefusalDelaysOneTask(t *testing.T) {
	c := callerAt(t, Config{Load: 1, LoadDelay: 20 * time.Millisecond}, wire.Peer{}, nil)
	_, err := c.ReceiveTask(t.Context())
	require.NoError(t, err)
	began := time.Now()
	require.NoError(t, c.bearLoad(t.Context()))
	require.GreaterOrEqual(t, time.Since(began), c.node.config.LoadDelay)

	c.node.config.LoadDelay = time.Hour
	require.NoError(t, c.bearLoad(t.Context()))
}
