package pool

import (
	"context"
	"errors"

	"github.com/gaggle/gaggle/coordinator/internal/sched"
	"github.com/gaggle/gaggle/internal/cluster/remote"
	"github.com/gaggle/gaggle/ml"
)

// A client reaches a node in another process. Its calls return soon after their
// context ends. CloseIdle and Close must not block.
type client interface {
	Probe(context.Context) (remote.Info, error)
	ask(context.Context) (o offer, accepted bool, err error)
	CloseIdle()
	Close()
}

// An offer is a node's readiness for one task. Drop must not block.
type offer interface {
	Train(context.Context, *remote.Task, *remote.Shard, *ml.Delta) error
	Drop()
}

type thriftClient struct{ *remote.Node }

func (c thriftClient) ask(ctx context.Context) (offer, bool, error) {
	o, err := c.Ask(ctx)
	if err != nil {
		return nil, false, err
	}
	return o, o.Accepted, nil
}

// inProcess is the standing offer of this process, which is never probed or asked.
type inProcess struct{ workers *ml.Workers }

func (p inProcess) Train(ctx context.Context, task *remote.Task, shard *remote.Shard, delta *ml.Delta) error {
	return task.Task.Run(ctx, p.workers, shard.Part.Block, shard.Index, delta)
}

func (inProcess) Drop() {}

// The abilities that the scheduler is told of, which are also the words of NodeStatus.Kind.
const (
	pythonNode  sched.Abilities = "python"
	goNode      sched.Abilities = "go"
	thisProcess sched.Abilities = "local"
)

func infoOf(info remote.Info) sched.Info {
	told := sched.Info{Abilities: goNode, Slots: info.Slots, Version: info.Version, Kernel: info.Kernel}
	if !info.Go {
		told.Abilities, told.Label, told.Serial = pythonNode, "Python nodes", true
	}
	return told
}

// resultOf sorts out what Train returned.
func resultOf(delta *ml.Delta, err error) (sched.Result, error) {
	if rejected, ok := errors.AsType[*remote.ShardError](err); ok {
		return sched.ShardError, errors.New(rejected.Cause) // the scheduler names the shard
	}
	switch {
	case errors.Is(err, remote.ErrChanged):
		return sched.Changed, err
	case err != nil:
		return sched.NodeError, err
	case !delta.Finite():
		return sched.NonFinite, nil
	}
	return sched.Finite, nil
}

// describe tells the scheduler which nodes can run a task on each shard. The
// reasons are found here, since the scheduler asks for them under the pool's lock.
func describe(task *remote.Task, shards []*remote.Shard) []sched.ShardSpec {
	described := make([]sched.ShardSpec, len(shards))
	for i, shard := range shards {
		d := &described[i]
		d.Name = shard.Part.Name
		unfit := map[sched.Abilities]string{
			pythonNode: remote.Fits(remote.Info{}, task, shard),
			goNode:     remote.Fits(remote.Info{Go: true}, task, shard),
		}
		d.Unfit = func(a sched.Abilities) string { return unfit[a] }
		if shard.Part.Block == nil {
			unfit[thisProcess] = "it cannot be read on this machine"
		} else {
			d.Rows = shard.Part.Block.Rows()
		}
	}
	return described
}
