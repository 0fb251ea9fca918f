package sched_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/coordinator/internal/sched"
)

// These tests hold the promises about time, in simulated time, over many seeds.

// standardJob runs 25 rounds of 11 shards on the nodes, after setUp has had its say.
func standardJob(t *testing.T, seed uint64, setUp func(*world), nodes ...simNode) *simJob {
	w := newWorld(sched.Config{Policy: 2, TaskTimeout: 10 * time.Minute}, seed, func(format string, args ...any) {
		t.Fatalf("seed %d: %s", seed, fmt.Sprintf(format, args...))
	})
	j := &simJob{name: "job", rounds: 25, cost: 1, shards: make([]sched.ShardSpec, 11)}
	for i := range j.shards {
		j.shards[i] = shardSpec(i, usualRows, nil)
	}
	for i := range nodes {
		nodes[i].name = fmt.Sprintf("n%d", i)
		j.nodes = append(j.nodes, &nodes[i])
	}
	w.nodes = append(w.nodes, j.nodes...)
	setUp(w)
	w.addJob(j)
	w.startJob(j)
	w.run(24*time.Hour, w.allOver)
	require.True(t, j.over)
	require.NoError(t, j.err)
	return j
}

func goNode(slots int, task time.Duration, load float64) simNode {
	return simNode{kind: golang, slots: slots, task: task, load: load}
}

func pythonNode(task time.Duration) simNode { return simNode{kind: python, slots: 1, task: task} }

func TestMixedLoadsTakeUnderFiveSeconds(t *testing.T) {
	for seed := range uint64(50) {
		slots, task := 1+int(seed%2), 4*time.Millisecond
		j := standardJob(t, seed, func(*world) {},
			goNode(slots, task, 0.2), goNode(slots, task, 0.4), goNode(slots, task, 0.6), goNode(slots, task, 0.8))
		require.Less(t, j.ended, 5*time.Second, "seed %d", seed)
	}
}

func TestFrozenNodeCostsUnderFiveSeconds(t *testing.T) {
	for seed := range uint64(50) {
		r := rand.New(rand.NewPCG(seed, 2))
		task := oneOf(r, time.Millisecond, 50*time.Millisecond, time.Second)
		healthy := oneOf(r, goNode(2, task, 0), pythonNode(task))
		without := standardJob(t, seed, func(*world) {}, healthy, healthy)
		with := standardJob(t, seed, func(w *world) {
			w.after(time.Duration(r.Int64N(int64(12*task))), func() { w.nodes[1].frozen = true })
		}, oneOf(r, goNode(8, task, 0), pythonNode(task)), healthy, healthy)
		require.Less(t, with.ended-without.ended, 5*time.Second, "seed %d", seed)
	}
}

func TestSlowNodeCostsOnlyFindingOut(t *testing.T) {
	jitter := func(w *world) { w.jitter = 0.2 }
	fast := goNode(2, 4*time.Millisecond, 0)
	for seed, task := range []time.Duration{8 * time.Millisecond, 20 * time.Millisecond, 90 * time.Millisecond, time.Second, 9 * time.Second} {
		alone := standardJob(t, uint64(seed), jitter, fast, fast)
		mixed := standardJob(t, uint64(seed), jitter, pythonNode(task), goNode(4, task, 0), fast, fast)
		require.Less(t, mixed.ended-alone.ended, 150*time.Millisecond, "tasks of %v", task)
	}
}

func TestJitterWastesNextToNothing(t *testing.T) {
	node, wasted := goNode(2, time.Millisecond, 0), 0
	for seed := range uint64(20) {
		j := standardJob(t, seed, func(w *world) { w.jitter = 10 }, node, node, node, node)
		for _, n := range j.nodes {
			require.Greater(t, j.doneBy[n], 25, "seed %d", seed)
		}
		wasted += j.wasted
	}
	require.Less(t, wasted, 10)
}

func TestShardsAreAskedOnceAboutEachAbilities(t *testing.T) {
	w := newWorld(sched.Config{TaskTimeout: time.Minute}, 1, t.Fatalf)
	const sites = 100
	j, asked := &simJob{name: "job", rounds: 5, cost: 1}, 0
	for i := range sites {
		site := sched.Abilities(fmt.Sprint("site", i))
		j.nodes = append(j.nodes, &simNode{name: string(site), kind: site, slots: 2, task: time.Millisecond})
		j.shards = append(j.shards, sched.ShardSpec{Name: string(site), Unfit: func(a sched.Abilities) string {
			if asked++; a != site {
				return "it is held elsewhere"
			}
			return ""
		}})
	}
	w.nodes = append(w.nodes, j.nodes...)
	w.addJob(j)
	w.startJob(j)
	w.run(time.Hour, w.allOver)
	require.NoError(t, j.err)
	require.Less(t, j.ended, 10*time.Millisecond, "the sites work side by side")
	// This process is one more group, and the world asks once for each task that it checks.
	require.Equal(t, sites*(sites+1)+sites*j.rounds, asked)
}
