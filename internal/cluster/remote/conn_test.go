package remote_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/gaggle/gaggle/internal/cluster/remote"
	"github.com/gaggle/gaggle/internal/dev/nodetest"
)

func TestPythonNodeGetsOneConnectionAtMost(t *testing.T) {
	fake := nodetest.Start(t, nodetest.Config{})
	node := connect(t, fake.Entry(), remote.Config{})
	offer, err := node.Ask(t.Context())
	require.NoError(t, err)

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = node.Probe(ctx)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.Equal(t, 1, fake.Dials())

	offer.Drop()
	offer.Drop()
	require.ErrorContains(t, errorOf(offer.Train(t.Context(), nil, nil, nil)), "already ended")
	probe(t, node)
}

func TestIdlePythonNodeIsLeftToOthers(t *testing.T) {
	fake, node := startFake(t, nodetest.Config{})
	newJob(t, 4, 3, 5).requireRight(t, node)
	fake.AwaitOpen(0)
}

func TestTwoSpellingsOfOnePythonNodeTakeTurns(t *testing.T) {
	j := newJob(t, 4, 3, 5)
	fake, first := startFake(t, nodetest.Config{Slowness: time.Millisecond})
	alias := fake.Entry()
	alias.Host = "localhost"
	second := connect(t, alias, remote.Config{})

	// The first never runs out of tasks, so it has to give the node up unasked.
	var served atomic.Bool
	var group errgroup.Group
	group.Go(func() (err error) {
		for err == nil && !served.Load() {
			_, err = j.run(t, first)
		}
		return err
	})
	fake.AwaitCalls("train", 1)
	j.requireRight(t, second)
	served.Store(true)
	require.NoError(t, group.Wait())
}

func TestConcurrentCallersShareAPythonNode(t *testing.T) {
	j := newJob(t, 4, 3, 5)
	fake, node := startFake(t, nodetest.Config{})
	var group errgroup.Group
	for range 8 {
		group.Go(func() error {
			if _, err := node.Probe(t.Context()); err != nil {
				return err
			}
			node.CloseIdle()
			_, err := j.run(t, node)
			return err
		})
	}
	require.NoError(t, group.Wait())
	require.Equal(t, 8, fake.Calls("train"))
}

func TestConnectionClosedWhileIdleIsDialledAgain(t *testing.T) {
	j := newJob(t, 4, 3, 5)
	fake, node := startFake(t, nodetest.Config{})
	j.requireRight(t, node)
	fake.Disconnect()
	j.requireRight(t, node)
	fake.Disconnect()
	probe(t, node)
	fake.Disconnect()
	require.NoError(t, errorOf(node.Train(t.Context(), j.task, j.shard, nil)))
	require.Equal(t, 3, fake.Calls("train"))

	fake.Stop()
	_, err := j.run(t, node)
	requireNodeFailure(t, err)
}

func TestCloseEndsAnOpenOffersConnectionAfterwards(t *testing.T) {
	fake := startGoFake(t, &goFake{})
	node := connect(t, fake.entry, remote.Config{})
	offer, err := node.Ask(t.Context())
	require.NoError(t, err)
	node.Close()
	offer.Drop()
	_, err = node.Probe(t.Context())
	require.ErrorContains(t, err, "closed")
}

func TestNodeMarkedTLSIsNeverReachedWithoutIt(t *testing.T) {
	fake := nodetest.Start(t, nodetest.Config{})
	entry := fake.Entry()
	entry.TLS = true
	_, err := connect(t, entry, remote.Config{}).Probe(t.Context())
	require.ErrorContains(t, err, "--tls")
	require.Zero(t, fake.Dials())
}
