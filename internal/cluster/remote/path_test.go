package remote_test

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/cluster/remote"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/dev/nodetest"
)

func startFake(t *testing.T, config nodetest.Config) (*nodetest.Fake, *remote.Client) {
	config.Serial = true
	fake := nodetest.Start(t, config)
	return fake, connect(t, fake.Entry(), remote.Config{})
}

func TestOtherOrderIsTriedOnceAndRemembered(t *testing.T) {
	j := newJob(t, 4, 3, 5)
	fake, node := startFake(t, nodetest.Config{Swapped: true})
	require.Equal(t, remote.Info{Slots: 1}, probe(t, node))

	j.requireRight(t, node)
	require.Equal(t, 2, fake.Calls("train"))
	node.CloseIdle()
	j.requireRight(t, node)
	require.Equal(t, 3, fake.Calls("train"))
	require.Equal(t, remote.Info{Slots: 1, Order: wire.OrderWV}, probe(t, node))
	require.Zero(t, fake.Calls("train_block")+fake.Calls("put_block"))
}

func TestConfiguredOrderIsTriedFirst(t *testing.T) {
	fake := nodetest.Start(t, nodetest.Config{Swapped: true})
	newJob(t, 4, 3, 5).requireRight(t, connect(t, fake.Entry(), remote.Config{Order: wire.OrderWV}))
	require.Equal(t, 1, fake.Calls("train"))
}

func TestOnlySuccessSettlesTheOrder(t *testing.T) {
	for cause, script := range map[string][]nodetest.Behaviour{
		"cannot read":     {nodetest.Exception, nodetest.Unsuccessful},
		"raised an error": {nodetest.Exception, nodetest.Exception},
	} {
		j := newJob(t, 4, 3, 5)
		fake, node := startFake(t, nodetest.Config{Script: nodetest.First(script...)})
		_, err := j.run(t, node)
		requireShardError(t, err, cause)
		require.Equal(t, 2, fake.Calls("train"))
		require.Equal(t, wire.OrderUnknown, node.Order())
		j.requireRight(t, node)
		require.Equal(t, 3, fake.Calls("train"))
	}
}

func TestOrderMayChangeAtAnyReconnect(t *testing.T) {
	for _, j := range []*job{newJob(t, 4, 3, 5), newJob(t, 4, 4, 4), newJob(t, 1, 1, 1)} {
		fake, node := startFake(t, nodetest.Config{})
		for _, swapped := range []bool{true, false, true} {
			j.requireRight(t, node)
			fake.Stop()
			fake = nodetest.Start(t, nodetest.Config{Port: fake.Port(), Swapped: swapped})
		}
		j.requireRight(t, node)
	}
}

func TestSettlingTheOrderLeavesOneDelayForEachRefusal(t *testing.T) {
	j := newJob(t, 4, 4, 4)
	fake, node := startFake(t, nodetest.Config{Swapped: true, Refuse: true})
	offer, err := node.Ask(t.Context())
	require.NoError(t, err)
	require.False(t, offer.Accepted)
	require.NoError(t, errorOf(offer.Train(t.Context(), j.task, j.shard, nil)))

	path := j.shard.Path
	require.Equal(t, []nodetest.Call{
		{Number: 0, Path: path, Laden: true},
		{Number: 1, Path: path},
		{Number: 2, Path: path, Epochs: 3},
	}, fake.Trains())
	require.Equal(t, 1, fake.Calls("receive_task"))
}

func TestTrainWithoutAskingDrawsNoDelay(t *testing.T) {
	j := newJob(t, 4, 3, 5)
	fake, node := startFake(t, nodetest.Config{Refuse: true})
	require.NoError(t, errorOf(node.Train(t.Context(), j.task, j.shard, nil)))
	require.False(t, fake.Trains()[0].Laden)
}

func TestBadAnswersAreTheNodesFailure(t *testing.T) {
	j := newJob(t, 4, 3, 5)
	for behaviour, cause := range map[nodetest.Behaviour]string{
		nodetest.HangUp:        "closed the connection",
		nodetest.CutOff:        "calling train",
		nodetest.Garbage:       "calling train",
		nodetest.MissingResult: "unknown result",
		nodetest.WrongShape:    "V has 3 rows where the model has 4",
		nodetest.Ragged:        "row 0 of the reply's W has 2 numbers where the model has 3",
	} {
		t.Run(string(behaviour), func(t *testing.T) {
			fake, node := startFake(t, nodetest.Config{Script: nodetest.First(behaviour)})
			probe(t, node)
			_, err := j.run(t, node)
			requireNodeFailure(t, err)
			require.ErrorContains(t, err, cause)
			require.Equal(t, 1, fake.Calls("train"))
			require.Equal(t, wire.OrderUnknown, node.Order())
			j.requireRight(t, node)
		})
	}
}

func TestNonFiniteDeltasAreReturned(t *testing.T) {
	j := newJob(t, 4, 3, 5)
	_, node := startFake(t, nodetest.Config{Script: nodetest.First(nodetest.NaN, nodetest.Inf)})
	for range 2 {
		delta, err := j.run(t, node)
		require.NoError(t, err)
		require.False(t, delta.Finite())
	}
}

func TestMissingFileIsNotTheNodesFailure(t *testing.T) {
	j := newJob(t, 4, 3, 5)
	require.NoError(t, os.Remove(j.shard.Path))
	_, node := startFake(t, nodetest.Config{})
	_, err := j.run(t, node)
	requireShardError(t, err, j.shard.Path)
	require.ErrorContains(t, err, "shard train1.txt: ")
}

func TestLateAnswerNeverReachesAnotherTask(t *testing.T) {
	first, second := newJob(t, 4, 3, 5), newJob(t, 6, 2, 3)
	for _, behaviour := range []nodetest.Behaviour{nodetest.Frozen, nodetest.Silent, nodetest.Stalled} {
		fake, node := startFake(t, nodetest.Config{Script: nodetest.First(behaviour)})
		ctx, cancel := context.WithCancel(t.Context())
		failed := make(chan error)
		go func() { failed <- errorOf(node.Train(ctx, first.task, first.shard, nil)) }()
		fake.AwaitCalls("train", 1)
		cancel()
		require.ErrorIs(t, <-failed, context.Canceled)

		fake.Thaw()
		second.requireRight(t, node)
		require.Equal(t, 2, fake.Dials())
	}
}

func TestAcceptedIsNotAlive(t *testing.T) {
	fake, node := startFake(t, nodetest.Config{})
	fake.Freeze()
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	_, err := node.Probe(ctx)
	require.ErrorIs(t, err, remote.ErrSilent)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	fake.Thaw()
	probe(t, node)
}
