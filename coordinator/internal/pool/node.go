package pool

import (
	"context"
	"errors"
	"strings"

	"github.com/gaggle/gaggle/coordinator/internal/sched"
	"github.com/gaggle/gaggle/internal/cluster/remote"
	"github.com/gaggle/gaggle/internal/learn/family"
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
	HasOtherRows(context.Context, *remote.Shard) (bool, error)
	Train(context.Context, *remote.Task, *remote.Shard, family.Answer) (family.Answer, error)
	RoundsAlike() bool
	Drop()
}

type thriftClient struct{ *remote.Client }

func (c thriftClient) ask(ctx context.Context) (offer, bool, error) {
	o, err := c.Ask(ctx)
	if err != nil {
		return nil, false, err
	}
	return o, o.Accepted, nil
}

// inProcess is the standing offer of this process, which is never probed or asked.
type inProcess struct{ workers *ml.Workers }

func (p inProcess) Train(ctx context.Context, task *remote.Task, shard *remote.Shard, spare family.Answer) (family.Answer, error) {
	return task.Run(ctx, p.workers, shard.Block, shard.Index, spare)
}

func (inProcess) HasOtherRows(context.Context, *remote.Shard) (bool, error) { return false, nil }

func (inProcess) RoundsAlike() bool { return true }

func (inProcess) Drop() {}

// The abilities that the scheduler is told of are a node's kind and then the families that it knows.
const thisProcess sched.Abilities = "local"

func infoOf(info remote.Info) sched.Info {
	told := sched.Info{Abilities: sched.Abilities(info.Kind() + " " + info.Families), Slots: info.Slots, Version: info.Version, Kernel: info.Kernel}
	if !info.Go {
		told.Label, told.Serial, told.ReadsFiles = "Python nodes", true, true
	}
	return told
}

func splitAbilities(abilities sched.Abilities) (kind, families string) {
	kind, families, _ = strings.Cut(string(abilities), " ")
	return kind, families
}

// resultOf sorts out what Train returned.
func resultOf(answer family.Answer, err error) (sched.Result, error) {
	if rejected, ok := errors.AsType[*remote.ShardError](err); ok {
		return sched.ShardError, errors.New(rejected.Cause) // the scheduler names the shard
	}
	switch {
	case errors.Is(err, remote.ErrChanged):
		return sched.Changed, err
	case err != nil:
		return sched.NodeError, err
	case !answer.Finite():
		return sched.NonFinite, nil
	}
	return sched.Finite, nil
}

// describe tells the scheduler which nodes can run a task on each shard.
func describe(task *remote.Task, shards []*remote.Shard) []sched.ShardSpec {
	described := make([]sched.ShardSpec, len(shards))
	for i, shard := range shards {
		described[i] = sched.ShardSpec{Name: shard.Name, Rows: shard.Rows(), Unfit: func(abilities sched.Abilities) string {
			switch kind, families := splitAbilities(abilities); {
			case abilities != thisProcess:
				return remote.Unfit(remote.Info{Go: kind == "go", Families: families}, task, shard)
			case shard.Block == nil:
				return "it cannot be read on this machine"
			}
			return ""
		}}
	}
	return described
}
