package pool_test

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/compute"
	"github.com/gaggle/gaggle/coordinator/internal/pool"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/nodefile"
	"github.com/gaggle/gaggle/internal/cluster/remote"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/internal/dev/nodetest"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
	"github.com/gaggle/gaggle/ml/mlp"
)

const features, hidden, classes, rows, rounds = 4, 5, 3, 40, 3

// A rig trains a real model through a pool, on nodes behind real sockets.
type rig struct {
	t        *testing.T
	pool     *pool.Pool
	shards   []*remote.Shard
	eta      float64
	warnings strings.Builder
	// afterRound may disturb the nodes.
	afterRound func(round int)
}

func newRig(t *testing.T, config pool.Config) *rig {
	r := &rig{t: t, pool: pool.New(config), eta: 1e-3, afterRound: func(int) {}}
	t.Cleanup(r.pool.Close)
	dir := t.TempDir()
	for i := range 5 {
		name := fmt.Sprintf("train%d.txt", i)
		path := filepath.Join(dir, name)
		nodetest.WriteShard(t, path, rows, features, classes, uint64(i))
		block, err := dataset.Reader{}.Shard(t.Context(), path)
		require.NoError(t, err)
		r.shards = append(r.shards, remote.NewShard(dataset.Shard{Name: name, Path: path, Block: block}, i))
	}
	return r
}

func (r *rig) open(nodes ...nodefile.Entry) *pool.Job {
	return r.pool.Open(pool.JobConfig{Nodes: nodes, Shards: r.shards, Log: slog.New(slog.NewTextHandler(&r.warnings, nil))})
}

func (r *rig) newLearner() ml.Learner {
	if r.shards[0].Block.Kind() == ml.MLP {
		recipe := mlp.Recipe{Hidden: []int{hidden}, Rounds: rounds}.WithDefaults(features, classes, []int{rows})
		return mlp.NewLearner(recipe, features, classes)
	}
	return classic.NewLearner(classic.InitialWeights(features, hidden, classes), r.eta, 2)
}

// learn returns the model's bytes after every round has been run by run.
func (r *rig) learn(run func(round int, task ml.Task, add func(int, *ml.Delta)) error) ([]byte, error) {
	learner := r.newLearner()
	for round := range rounds {
		task := learner.Task(ml.Position{Round: round, Step: round, Steps: rounds})
		if err := run(round, task, func(_ int, delta *ml.Delta) { learner.Add(delta, rows) }); err != nil {
			return nil, err
		}
		learner.EndRound()
	}
	return learner.MarshalBinary()
}

// train fails the test if the job gives another model than a plain loop does.
func (r *rig) train(nodes ...nodefile.Entry) error {
	ctx, cancel := context.WithTimeout(r.t.Context(), gaggletest.Patience)
	defer cancel()
	j := r.open(nodes...)
	defer j.Close()
	got, err := r.learn(func(round int, task ml.Task, add func(int, *ml.Delta)) error {
		defer r.afterRound(round)
		return j.Exchange(ctx, round, family.NewDeltaTask(task), func(shard, _ int, delta family.Answer) { add(shard, delta.(*ml.Delta)) })
	})
	if err != nil {
		return err
	}
	want, err := r.learn(func(_ int, task ml.Task, add func(int, *ml.Delta)) error {
		for i, shard := range r.shards {
			delta := task.NewDelta()
			require.NoError(r.t, task.Run(ctx, ml.NewWorkers(1), shard.Block, i, delta))
			add(i, delta)
		}
		return nil
	})
	require.NoError(r.t, err)
	require.Equal(r.t, want, got)
	return nil
}

func (r *rig) status(node nodefile.Entry) pool.NodeStatus {
	for _, status := range r.pool.Nodes() {
		if status.Address == node.Address() {
			return status
		}
	}
	r.t.Fatalf("%s is not among the nodes", node.Address())
	return pool.NodeStatus{}
}

// await waits for a node to reach a state, which the pool announces in no other way.
func (r *rig) await(node nodefile.Entry, state string) {
	require.Eventually(r.t, func() bool { return r.status(node).State == state }, gaggletest.Patience, time.Millisecond)
}

func startGoNode(t *testing.T, port int) (address nodefile.Entry, stop func()) {
	node, err := compute.Listen(compute.Config{
		Wire: wire.ServerConfig{Bind: "127.0.0.1", Port: port}, Workers: ml.NewWorkers(2), CacheBytes: 64 << 20,
	})
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- node.Serve(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		require.NoError(t, <-served)
	})
	t.Cleanup(stop)
	return nodefile.Entry{Host: "127.0.0.1", Port: node.Port()}, stop
}

func TestMixedNodesGiveTheSameModel(t *testing.T) {
	r := newRig(t, pool.Config{Policy: 2})
	goNode, _ := startGoNode(t, 0)
	python := nodetest.Start(t, nodetest.Config{Serial: true})
	r.pool.SetListed([]nodefile.Entry{goNode, python.Entry()})
	r.await(goNode, "idle")
	r.afterRound = func(int) { python.AwaitOpen(0) }
	require.NoError(t, r.train(goNode, python.Entry()))

	g, p := r.status(goNode), r.status(python.Entry())
	require.Equal(t, []string{"go", "python"}, []string{g.Kind, p.Kind})
	require.Equal(t, []int{2, 1}, []int{g.Slots, p.Slots})
	require.Equal(t, ml.Kernel(), g.Kernel)
	require.Equal(t, rounds*len(r.shards), g.Done+p.Done)
	require.Empty(t, r.warnings.String())
}

func TestPolicies(t *testing.T) {
	t.Run("1 ignores refusals", func(t *testing.T) {
		r := newRig(t, pool.Config{Policy: 1})
		laden := nodetest.Start(t, nodetest.Config{Serial: true, Refuse: true})
		require.NoError(t, r.train(laden.Entry()))
		require.Len(t, laden.Trains(), rounds*len(r.shards))
		for _, call := range laden.Trains() {
			require.True(t, call.Laden, "each task follows an ask")
		}
	})
	t.Run("2 respects them", func(t *testing.T) {
		r := newRig(t, pool.Config{Policy: 2})
		laden := nodetest.Start(t, nodetest.Config{Serial: true, Refuse: true})
		willing := nodetest.Start(t, nodetest.Config{Serial: true, Script: func(nodetest.Call) nodetest.Behaviour {
			laden.AwaitCalls("receive_task", 1)
			return nodetest.Correct
		}})
		require.NoError(t, r.train(laden.Entry(), willing.Entry()))
		require.Empty(t, laden.Trains())
	})
}

func TestOnlyNodeRecoversFromABadAnswer(t *testing.T) {
	for _, behaviour := range []nodetest.Behaviour{
		nodetest.HangUp, nodetest.CutOff, nodetest.Garbage, nodetest.MissingResult,
		nodetest.WrongShape, nodetest.Ragged, nodetest.NaN, nodetest.Inf,
	} {
		t.Run(string(behaviour), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, pool.Config{Policy: 2})
			node := nodetest.Start(t, nodetest.Config{Serial: true, Script: nodetest.First(nodetest.Correct, behaviour, behaviour)})
			require.NoError(t, r.train(node.Entry()))
			require.Positive(t, r.status(node.Entry()).Failures)
		})
	}
}

func TestStragglerIsOvertaken(t *testing.T) {
	for _, behaviour := range []nodetest.Behaviour{nodetest.Frozen, nodetest.Silent, nodetest.Stalled} {
		t.Run(string(behaviour), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, pool.Config{Policy: 2})
			stuck := nodetest.Start(t, nodetest.Config{Serial: true, Script: nodetest.Always(behaviour)})
			healthy := nodetest.Start(t, nodetest.Config{Serial: true, Script: func(nodetest.Call) nodetest.Behaviour {
				stuck.AwaitCalls("train", 1)
				return nodetest.Correct
			}})
			require.NoError(t, r.train(stuck.Entry(), healthy.Entry()))
			require.NoError(t, r.train(stuck.Entry(), healthy.Entry()))
			require.Len(t, stuck.Trains(), 1, "the next job knows that a task still runs there")
			require.Equal(t, 1, r.status(stuck.Entry()).Running)
		})
	}
}

func TestTaskTimeoutFreesTheOnlyNode(t *testing.T) {
	t.Parallel()
	r := newRig(t, pool.Config{TaskTimeout: time.Second})
	node := nodetest.Start(t, nodetest.Config{Script: nodetest.First(nodetest.Silent)})
	require.NoError(t, r.train(node.Entry()))
	require.Contains(t, r.status(node.Entry()).LastError, "task timeout of 1s")
}

func TestPortChangesHands(t *testing.T) {
	r := newRig(t, pool.Config{Policy: 2})
	python := nodetest.Start(t, nodetest.Config{Serial: true})
	address := python.Entry()
	var stopGo func()
	r.afterRound = func(round int) {
		switch round {
		case 0:
			python.Stop()
			_, stopGo = startGoNode(t, address.Port)
		case 1:
			require.Equal(t, "go", r.status(address).Kind)
			stopGo()
			python = nodetest.Start(t, nodetest.Config{Serial: true, Swapped: true, Port: strconv.Itoa(address.Port)})
		}
	}
	require.NoError(t, r.train(address))
	require.Equal(t, "python", r.status(address).Kind)
	require.Zero(t, r.status(address).Failures)
}

func TestShardThatFailsEverywhereIsNamed(t *testing.T) {
	r := newRig(t, pool.Config{Policy: 2})
	r.shards[3].Path += ".missing"
	a, b := nodetest.Start(t, nodetest.Config{Serial: true}), nodetest.Start(t, nodetest.Config{Serial: true})
	err := r.train(a.Entry(), b.Entry())
	for _, part := range []string{"train3.txt failed on every live node", a.Address(), b.Address()} {
		require.ErrorContains(t, err, part)
	}
	require.Zero(t, r.status(a.Entry()).Failures+r.status(b.Entry()).Failures)
}

func TestDivergenceBlamesNoNode(t *testing.T) {
	r := newRig(t, pool.Config{Policy: 2})
	r.eta = 1e308
	node, _ := startGoNode(t, 0)
	require.ErrorIs(t, r.train(node), pool.ErrDiverged)
	require.Zero(t, r.status(node).Failures)
}

func TestShardThatPythonWouldMisread(t *testing.T) {
	r := newRig(t, pool.Config{Policy: 2})
	r.shards[1].NotPlain = "line 7 is blank"
	python := nodetest.Start(t, nodetest.Config{Serial: true})
	err := r.train(python.Entry())
	require.ErrorContains(t, err, "train1.txt")
	require.ErrorContains(t, err, "line 7 is blank")

	goNode, _ := startGoNode(t, 0)
	require.NoError(t, r.train(python.Entry(), goNode))
	for _, call := range python.Trains() {
		require.NotEqual(t, r.shards[1].Path, call.Path)
	}
}

func TestMLPLeavesPythonOut(t *testing.T) {
	r := newRig(t, pool.Config{Policy: 2})
	for i := range r.shards {
		x, labels := make([]float32, rows*features), make([]int32, rows)
		for j := range x {
			x[j], labels[j/features] = float32((i+j)%7)/7, int32(j%classes)
		}
		r.shards[i] = remote.NewShard(dataset.Shard{Name: fmt.Sprint(i), Block: mlp.NewBlock(features, x, labels)}, i)
	}
	python := nodetest.Start(t, nodetest.Config{Serial: true})
	r.pool.SetListed([]nodefile.Entry{python.Entry()})
	err := r.train(python.Entry())
	require.ErrorIs(t, err, pool.ErrNoNodes)
	require.ErrorContains(t, err, "only the classic model")

	goNode, _ := startGoNode(t, 0)
	r.afterRound = func(int) { r.await(python.Entry(), "idle") }
	require.NoError(t, r.train(python.Entry(), goNode))
	require.Equal(t, 1, strings.Count(r.warnings.String(), "Python nodes are left out"))
	require.Empty(t, python.Trains())
}
