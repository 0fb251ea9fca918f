package pool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/gaggle/gaggle/internal/cluster/nodefile"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// virtually runs a test in virtual time, on a pool of fake nodes.
func virtually(t *testing.T, nodes []*fakeNode, test func(*testing.T, *Pool, []nodefile.Entry)) {
	synctest.Test(t, func(t *testing.T) {
		p, addresses := fakePool(Config{Policy: 2, Workers: ml.NewWorkers(2)}, nodes...)
		defer p.Close()
		test(t, p, addresses)
	})
}

func states(p *Pool) (list []string) {
	synctest.Wait()
	for _, n := range p.Nodes() {
		list = append(list, fmt.Sprintf("%s %s %s", n.Address, n.ID, n.State))
	}
	return list
}

func TestDeltasAreAddedInOrderAndRecycled(t *testing.T) {
	nodes := []*fakeNode{{took: 3 * time.Millisecond}, {took: 4 * time.Millisecond}, {took: 5 * time.Millisecond}}
	virtually(t, nodes, func(t *testing.T, p *Pool, addresses []nodefile.Entry) {
		j := p.Open(JobConfig{Nodes: addresses, Shards: fakeShards(500)})
		defer j.Close()
		var made atomic.Int64
		for round := range 3 {
			require.NoError(t, stampRound(t.Context(), j, stampTask{round: round, made: &made}))
		}
		require.Less(t, made.Load(), int64(20))
	})
}

func TestLoserCannotSpoilALaterRound(t *testing.T) {
	nodes := []*fakeNode{{took: time.Millisecond}, {took: time.Hour}}
	virtually(t, nodes, func(t *testing.T, p *Pool, addresses []nodefile.Entry) {
		j := p.Open(JobConfig{Nodes: addresses, Shards: fakeShards(11)})
		defer j.Close()
		for round := range 300 {
			require.NoError(t, stampRound(t.Context(), j, stampTask{round: round}))
		}
		require.Greater(t, nodes[1].tasks.Load(), int64(1), "the slow node is tried again")
		require.True(t, p.Nodes()[1].Slow)
	})
}

func TestJobWithoutShardsHasEmptyRounds(t *testing.T) {
	virtually(t, nil, func(t *testing.T, p *Pool, _ []nodefile.Entry) {
		require.NoError(t, stampRound(t.Context(), p.Open(JobConfig{Local: true}), stampTask{}))
	})
}

func TestNoNodeAnswers(t *testing.T) {
	nodes := []*fakeNode{{}, {}}
	nodes[0].dead.Store(true)
	nodes[1].frozen.Store(true)
	virtually(t, nodes, func(t *testing.T, p *Pool, addresses []nodefile.Entry) {
		began := time.Now()
		err := stampRound(t.Context(), p.Open(JobConfig{Nodes: addresses, Shards: fakeShards(3)}), stampTask{})
		require.ErrorIs(t, err, ErrNoNodes)
		require.ErrorContains(t, err, "fake:0: connection refused; fake:1: no answer in 5s")
		require.InDelta(t, 15, time.Since(began).Seconds(), 5)
	})
}

func TestWorkStopsAtOnce(t *testing.T) {
	for name, test := range map[string]struct {
		stop func(*Pool, *Job, context.CancelFunc)
		want error
	}{
		"context": {func(_ *Pool, _ *Job, cancel context.CancelFunc) { cancel() }, context.Canceled},
		"job":     {func(_ *Pool, j *Job, _ context.CancelFunc) { j.Close() }, ErrClosed},
		"pool":    {func(p *Pool, _ *Job, _ context.CancelFunc) { p.Close() }, ErrClosed},
	} {
		t.Run(name, func(t *testing.T) {
			virtually(t, []*fakeNode{{}}, func(t *testing.T, p *Pool, addresses []nodefile.Entry) {
				var running atomic.Int64
				endless := stampTask{run: func(ctx context.Context) error {
					running.Add(1)
					defer running.Add(-1)
					<-ctx.Done()
					return ctx.Err()
				}}
				j := p.Open(JobConfig{Nodes: addresses, Local: true, Shards: fakeShards(11)})
				defer j.Close()
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				result := make(chan error, 1)
				go func() { result <- stampRound(ctx, j, endless) }()
				synctest.Wait()
				require.EqualValues(t, 5, running.Load(), "two threads, one task waiting, the node, and the verification of its first answer")
				require.ErrorContains(t, stampRound(ctx, j, endless), "already running an exchange")

				test.stop(p, j, cancel)
				synctest.Wait()
				require.Zero(t, running.Load())
				require.ErrorIs(t, <-result, test.want)

				if err := stampRound(t.Context(), j, stampTask{round: 1}); name == "context" {
					require.NoError(t, err, "the job can go on")
				} else {
					require.ErrorIs(t, err, ErrClosed)
				}
			})
		})
	}
}

func TestClosedPoolTakesNothingOn(t *testing.T) {
	node := &fakeNode{}
	virtually(t, []*fakeNode{node}, func(t *testing.T, p *Pool, addresses []nodefile.Entry) {
		p.Close()
		p.SetListed(addresses)
		p.Join("a", addresses[0])
		j := p.Open(JobConfig{Nodes: addresses, Shards: fakeShards(1)})
		require.ErrorIs(t, stampRound(t.Context(), j, stampTask{}), ErrClosed)
		j.Close()
		require.Empty(t, states(p))
		require.Zero(t, node.probes.Load())
	})
}

type nanTask struct{ stampTask }

func (nanTask) Run(_ context.Context, _ *ml.Workers, _ ml.Block, _ int, delta *ml.Delta) error {
	delta.F64 = []float64{math.NaN()}
	return nil
}

func TestLocalFailuresAreNamed(t *testing.T) {
	virtually(t, nil, func(t *testing.T, p *Pool, _ []nodefile.Entry) {
		j := p.Open(JobConfig{Local: true, Shards: fakeShards(1)})
		err := stampRound(t.Context(), j, stampTask{run: func(context.Context) error { return errors.New("the rows do not fit") }})
		require.EqualError(t, err, "s0 failed on every live node (this process: the rows do not fit)")
		require.ErrorIs(t, j.Exchange(t.Context(), 0, family.NewDeltaTask(nanTask{}), func(int, int, family.Answer) { t.Error("a NaN was added") }), ErrDiverged)
	})
}

func TestMemberGetsWorkInTheRunningRound(t *testing.T) {
	nodes := []*fakeNode{{took: time.Second}, {took: time.Second}}
	virtually(t, nodes, func(t *testing.T, p *Pool, addresses []nodefile.Entry) {
		go func() {
			time.Sleep(time.Hour)
			p.SetListed(addresses[:1])
			time.Sleep(2500 * time.Millisecond)
			p.Join("b", addresses[1])
			p.SetListed(nil)
		}()
		require.NoError(t, stampRound(t.Context(), p.Open(JobConfig{Members: true, Shards: fakeShards(11)}), stampTask{}))
		require.EqualValues(t, 3, nodes[0].tasks.Load())
		require.EqualValues(t, 8, nodes[1].tasks.Load())
		require.True(t, nodes[0].closed.Load())
	})
}

func TestJoins(t *testing.T) {
	nodes := []*fakeNode{{}, {}, {}}
	virtually(t, nodes, func(t *testing.T, p *Pool, addresses []nodefile.Entry) {
		p.SetListed([]nodefile.Entry{addresses[0], addresses[0]})
		for range 10 {
			p.Join("a", addresses[0])
			p.Join("b", addresses[1])
		}
		require.Equal(t, []string{"fake:0 a idle", "fake:1 b idle"}, states(p), "listed and joined is one node")
		require.EqualValues(t, 1, nodes[1].probes.Load(), "a repeated join does nothing")

		p.Join("b", addresses[2])
		require.Equal(t, []string{"fake:0 a idle", "fake:2 b idle"}, states(p), "a known id moves")

		p.Join("c", addresses[2])
		p.Leave("b")
		require.Equal(t, []string{"fake:0 a idle", "fake:2 c idle"}, states(p), "a new id takes over an address")

		p.Leave("a")
		p.Leave("c")
		p.Leave("stranger")
		require.Equal(t, []string{"fake:0  idle"}, states(p), "a listed node stays")
	})
}

func TestDeadMembers(t *testing.T) {
	nodes := []*fakeNode{{}, {}, {}}
	virtually(t, nodes, func(t *testing.T, p *Pool, addresses []nodefile.Entry) {
		p.SetListed(addresses[:1])
		p.Join("killed", addresses[1])
		p.Join("frozen", addresses[2])
		synctest.Wait()
		nodes[0].dead.Store(true)
		nodes[1].dead.Store(true)
		nodes[2].frozen.Store(true)
		time.Sleep(15 * time.Second)
		require.Equal(t, []string{"fake:0  down"}, states(p))
		require.Equal(t, "connection refused", p.Nodes()[0].LastError)

		nodes[0].dead.Store(false)
		nodes[1].dead.Store(false)
		p.Join("killed", addresses[1])
		time.Sleep(4 * time.Second)
		require.Equal(t, []string{"fake:0  idle", "fake:1 killed idle"}, states(p))
	})
}

func TestSpellingsOfOneAddress(t *testing.T) {
	at := func(host string) endpoint { return endpointOf(nodefile.Entry{Host: host, Port: 9091}) }
	require.Equal(t, at("127.0.0.1"), at("LocalHost"))
	require.Equal(t, at("10.0.0.1"), at("::ffff:10.0.0.1"))
	require.Equal(t, at("::1"), at("0:0:0:0:0:0:0:1"))
	require.NotEqual(t, at("node1"), endpointOf(nodefile.Entry{Host: "node1", Port: 9091, TLS: true}))
}

func TestTimelineKeepsTheLatest(t *testing.T) {
	virtually(t, []*fakeNode{{took: time.Millisecond}}, func(t *testing.T, p *Pool, addresses []nodefile.Entry) {
		empty, err := json.Marshal(p.Timeline())
		require.NoError(t, err)
		require.Equal(t, "[]", string(empty))

		j := p.Open(JobConfig{Name: "letters", Nodes: addresses, Shards: fakeShards(timelineLength + 5)})
		require.NoError(t, stampRound(t.Context(), j, stampTask{round: 7}))
		spans := p.Timeline()
		require.Len(t, spans, timelineLength)
		require.Equal(t, "s5", spans[0].Shard)
		last := spans[len(spans)-1]
		require.Equal(t, Span{
			Node: "fake:0", Job: "letters", Round: 7, Shard: fmt.Sprintf("s%d", timelineLength+4),
			Start: last.End.Add(-time.Millisecond), End: last.End, Outcome: "done",
		}, last)
		require.InDelta(t, 1e6, p.Nodes()[0].RowsPerSecond, 1)
	})
}

type writerFunc func([]byte)

func (f writerFunc) Write(b []byte) (int, error) {
	f(b)
	return len(b), nil
}

func TestLogMayUseThePool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p *Pool
		var lines atomic.Int64
		log := slog.New(slog.NewTextHandler(writerFunc(func([]byte) { lines.Add(int64(len(p.Nodes()))) }), nil))
		node := &fakeNode{}
		node.dead.Store(true)
		p, addresses := fakePool(Config{Log: log}, node)
		defer p.Close()
		require.ErrorIs(t, stampRound(t.Context(), p.Open(JobConfig{Nodes: addresses, Shards: fakeShards(1)}), stampTask{}), ErrNoNodes)
		require.EqualValues(t, 4, lines.Load(), "the node goes down once, and there are three tries")
	})
}

// TestManyJobsWhileNodesComeAndGo is mostly for the race detector.
func TestManyJobsWhileNodesComeAndGo(t *testing.T) {
	nodes := []*fakeNode{{took: time.Millisecond}, {took: 2 * time.Millisecond}, {took: time.Second}, {took: time.Millisecond}}
	virtually(t, nodes, func(t *testing.T, p *Pool, addresses []nodefile.Entry) {
		var all sync.WaitGroup
		for client := range 8 {
			all.Go(func() {
				for range 5 {
					j := p.Open(JobConfig{Members: true, Local: client == 0, Shards: fakeShards(1 + client)})
					for round := range 5 {
						assert.NoError(t, stampRound(t.Context(), j, stampTask{round: round}))
					}
					j.Close()
				}
			})
		}
		for i, node := range nodes {
			all.Go(func() {
				id := fmt.Sprint(i)
				for turn := range 30 {
					p.Join(id, addresses[i])
					time.Sleep(time.Duration(7+i) * time.Millisecond)
					node.dead.Store(turn%5 == i)
					p.Leave(id)
					p.Nodes()
					p.Timeline()
				}
				node.dead.Store(false)
				p.Join(id, addresses[i])
			})
		}
		all.Wait()
	})
}
