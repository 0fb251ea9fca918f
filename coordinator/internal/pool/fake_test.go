package pool

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/nodefile"
	"github.com/gaggle/gaggle/internal/cluster/remote"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
)

// A fakeNode is a Go node without a socket, for tests in virtual time and for
// benchmarks of the pool alone.
type fakeNode struct {
	took          time.Duration
	dead, frozen  atomic.Bool
	probes, tasks atomic.Int64
	closed        atomic.Bool
	tamper        func(family.Task, family.Answer)
}

func (n *fakeNode) answer(ctx context.Context) error {
	if n.frozen.Load() {
		<-ctx.Done()
		return ctx.Err()
	}
	if n.dead.Load() {
		return errors.New("connection refused")
	}
	return nil
}

func (n *fakeNode) Probe(ctx context.Context) (remote.Info, error) {
	n.probes.Add(1)
	return remote.Info{Go: true, Families: "classic", Slots: 1}, n.answer(ctx)
}

func (n *fakeNode) ask(ctx context.Context) (offer, bool, error) { return n, true, n.answer(ctx) }

func (n *fakeNode) Train(ctx context.Context, task *remote.Task, shard *remote.Shard, spare family.Answer) (family.Answer, error) {
	n.tasks.Add(1)
	if n.took > 0 {
		select {
		case <-time.After(n.took):
		case <-ctx.Done():
			if spare != nil {
				spare.(*ml.Delta).F64[0] = -1 // a cancelled task may leave anything there
			}
			return spare, ctx.Err()
		}
	}
	if err := n.answer(ctx); err != nil {
		return spare, err
	}
	answer, err := task.Run(ctx, nil, shard.Block, shard.Index, spare)
	if n.tamper != nil {
		n.tamper(task.Task, answer)
	}
	return answer, err
}

func (n *fakeNode) HasOtherRows(context.Context, *remote.Shard) (bool, error) { return false, nil }

func (n *fakeNode) RoundsAlike() bool { return true }
func (n *fakeNode) Drop()             {}
func (n *fakeNode) CloseIdle()        {}
func (n *fakeNode) Close()            { n.closed.Store(true) }

// fakePool finds node i of the list at port i.
func fakePool(config Config, nodes ...*fakeNode) (*Pool, []nodefile.Entry) {
	p := New(config)
	p.connect = func(address nodefile.Entry) client { return nodes[address.Port] }
	addresses := make([]nodefile.Entry, len(nodes))
	for i := range addresses {
		addresses[i] = nodefile.Entry{Host: "fake", Port: i}
	}
	return p, addresses
}

// A stampTask's delta says which round and shard it is for.
type stampTask struct {
	round int
	made  *atomic.Int64 // counts new deltas
	run   func(context.Context) error
}

func (stampTask) Kind() ml.Kind                         { return ml.Classic }
func (stampTask) AppendBinary(b []byte) ([]byte, error) { return b, nil }

func (t stampTask) NewDelta() *ml.Delta {
	return &ml.Delta{F64: make([]float64, 2)}
}

func (t stampTask) Run(ctx context.Context, _ *ml.Workers, _ ml.Block, shard int, delta *ml.Delta) error {
	if delta.F64 == nil && t.made != nil {
		t.made.Add(1)
	}
	delta.F64 = append(delta.F64[:0], float64(t.round), float64(shard))
	if t.run != nil {
		return t.run(ctx)
	}
	return nil
}

type emptyBlock struct{ ml.Block }

func (emptyBlock) Rows() int { return 1000 }

func fakeShards(count int) []*remote.Shard {
	shards := make([]*remote.Shard, count)
	for i := range shards {
		shards[i] = remote.NewShard(dataset.Shard{Name: fmt.Sprintf("s%d", i), Block: emptyBlock{}}, i)
	}
	return shards
}

// stampRound runs a round and checks that each shard's own delta comes once, in order.
func stampRound(ctx context.Context, j *Job, task stampTask) error {
	next := 0
	var wrong error
	err := j.Exchange(ctx, task.round, family.NewDeltaTask(task), func(shard, _ int, answer family.Answer) {
		delta := answer.(*ml.Delta)
		if shard != next || delta.F64[0] != float64(task.round) || delta.F64[1] != float64(shard) {
			wrong = fmt.Errorf("shard %d came with %v where shard %d of round %d was due", shard, delta.F64, next, task.round)
		}
		next++
	})
	if err == nil && next != len(j.shards) {
		return fmt.Errorf("only %d shards were added", next)
	}
	return errors.Join(err, wrong)
}
