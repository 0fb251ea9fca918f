package remote_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/gaggle/gaggle/internal/cluster/remote"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/internal/dev/nodetest"
	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
)

func TestRealPythonNodeInBothOrders(t *testing.T) {
	for swapped, order := range map[bool]wire.FieldOrder{false: wire.OrderVW, true: wire.OrderWV} {
		t.Run(order.String(), func(t *testing.T) {
			t.Parallel()
			python := gaggletest.NewPythonPair(t, t.TempDir(), swapped).Compute("0", "0")
			entry := loopback(t, python.Port)
			for _, j := range []*job{newJob(t, 4, 3, 5), newJob(t, 4, 4, 4), newJob(t, 4, 4, 5), newJob(t, 4, 3, 4), newJob(t, 1, 1, 1)} {
				node := connect(t, entry, remote.Config{})
				j.requireRight(t, node)
				require.Equal(t, remote.Info{Slots: 1, Order: order}, probe(t, node))
			}

			node, j := connect(t, entry, remote.Config{}), newJob(t, 4, 3, 5)
			nodetest.WriteShard(t, j.shard.Path, 10, 7, 5, 1)
			_, err := j.run(t, node)
			requireShardError(t, err, "another number of columns")
			require.NoError(t, os.Remove(j.shard.Path))
			_, err = j.run(t, node)
			requireShardError(t, err, "missing")
			_, err = mlpJob(t, 10, 2).run(t, node)
			requireShardError(t, err, "only the classic model")
			require.ErrorIs(t, node.ShutDown(t.Context(), ""), remote.ErrPython)
		})
	}
}

func TestRealGoNode(t *testing.T) {
	process := gaggletest.Serve(t, t.TempDir(), "compute", "0", "0", "--threads", "3", "--field-order", "wv")
	node := connect(t, loopback(t, process.Port), remote.Config{})
	info := probe(t, node)
	require.Equal(t, remote.Info{Go: true, Families: strings.Join(families.Abilities(), " "), Version: info.Version, Kernel: ml.Kernel(), Slots: 3, Order: wire.OrderWV}, info)
	require.NotEmpty(t, info.Version)

	newJob(t, 4, 3, 5).byPath().requireRight(t, node)
	newJob(t, 4, 4, 4).byPath().requireRight(t, node)
	mlpJob(t, 600, 1000).requireRight(t, node)

	// A block needs no file, and callers that upload it at once do not disturb each other.
	j := newJob(t, 5, 3, 5)
	require.NoError(t, os.Remove(j.shard.Path))
	var group errgroup.Group
	for range 6 {
		group.Go(func() error {
			_, err := j.run(t, node)
			return err
		})
	}
	require.NoError(t, group.Wait())
	j.requireRight(t, node)
	_, err := j.byPath().run(t, node)
	requireShardError(t, err, "missing")

	require.NoError(t, node.ShutDown(t.Context(), ""))
	require.Zero(t, process.Wait())
}

func TestNodeBehindAPortIsReplaced(t *testing.T) {
	dir, j := t.TempDir(), newJob(t, 4, 4, 4)
	process := gaggletest.Serve(t, dir, "compute", "0", "0")
	port := process.Port
	node := connect(t, loopback(t, port), remote.Config{})
	j.requireRight(t, node)

	// A restart of the same kind goes unnoticed, though the connection and the block are gone.
	process.Kill()
	process = gaggletest.Serve(t, dir, "compute", port, "0")
	j.requireRight(t, node)

	requireChange := func(toGo bool) {
		for range 2 {
			_, err := j.run(t, node)
			require.ErrorIs(t, err, remote.ErrChanged)
		}
		require.Equal(t, toGo, probe(t, node).Go)
		j.requireRight(t, node)
	}
	process.Kill()
	fake := nodetest.Start(t, nodetest.Config{Port: port, Serial: true, Swapped: true})
	requireChange(false)
	require.Zero(t, fake.Calls("train_block")+fake.Calls("put_block"))

	fake.Stop()
	gaggletest.Serve(t, dir, "compute", port, "0")
	requireChange(true)
	require.Equal(t, wire.OrderVW, node.Order())
}

func TestRefusalDelaysTheTaskOnItsOwnConnection(t *testing.T) {
	process := gaggletest.Serve(t, t.TempDir(), "compute", "0", "1", "--load-delay", "1h")
	node, j := connect(t, loopback(t, process.Port), remote.Config{}), newJob(t, 4, 3, 5)
	offer, err := node.Ask(t.Context())
	require.NoError(t, err)
	require.False(t, offer.Accepted)
	require.NoError(t, errorOf(node.Train(t.Context(), j.task, j.shard, nil)))

	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, errorOf(offer.Train(ctx, j.task, j.shard, nil)), context.DeadlineExceeded)
}

func TestTLS(t *testing.T) {
	dir := t.TempDir()
	require.Zero(t, gaggletest.Gaggle(t, dir, "certs", "keys").Status)
	keys, err := wire.LoadTLS(filepath.Join(dir, "keys"))
	require.NoError(t, err)
	config := remote.Config{Dialer: wire.Dialer{TLS: keys}}

	secure := loopback(t, gaggletest.Serve(t, dir, "compute", "0", "0", "--tls", "keys").Port)
	_, err = connect(t, secure, config).Probe(t.Context())
	require.ErrorContains(t, err, "tls")
	secure.TLS = true
	newJob(t, 4, 3, 5).requireRight(t, connect(t, secure, config))

	plain := loopback(t, gaggletest.Serve(t, dir, "compute", "0", "0").Port)
	probe(t, connect(t, plain, config))
	plain.TLS = true
	_, err = connect(t, plain, config).Probe(t.Context())
	require.ErrorContains(t, err, "no TLS")
}

// BenchmarkWarmTask shows the cost of a task apart from its arithmetic.
func BenchmarkWarmTask(b *testing.B) {
	process := gaggletest.Serve(b, b.TempDir(), "compute", "0", "0")
	node := connect(b, loopback(b, process.Port), remote.Config{})
	j := jobOf(b, &classic.Task{Weights: classic.InitialWeights(16, 20, 26), Eta: 0.01}, newJob(b, 16, 20, 26).shard.Shard)
	j.requireRight(b, node)
	var delta ml.Delta
	b.ReportAllocs()
	for b.Loop() {
		offer, err := node.Ask(b.Context())
		if err == nil {
			_, err = offer.Train(b.Context(), j.task, j.shard, &delta)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
