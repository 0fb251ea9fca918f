package jobs

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/nodetest"
)

func waitsForShards(job Job) bool { return job.WaitingFor == "shards" && job.Round > 0 }

// restedFolder has shards that a follower takes at once.
func restedFolder(t *testing.T) string {
	dir := shardFolder(t)
	rest(t, dir)
	return dir
}

func rest(t *testing.T, dir string) {
	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, file := range files {
		require.NoError(t, os.Chtimes(filepath.Join(dir, file.Name()), time.Time{}, time.Unix(1e9, 0)))
	}
}

func stall(q *Queue) {
	q.look(time.Now(), false)
	q.look(time.Now().Add(giveWayAfter), false)
}

func TestAFollowerGivesWayAndMissesNoArrivalAndForgetsNoShard(t *testing.T) {
	q := open(t, Config{Local: true, MaxRunning: 1, Runners: map[string]Runner{"stuck": stuck}})
	p := small(restedFolder(t))
	p.Follow = true
	follower := submit(t, q, Request{Params: p})
	before := await(t, q, follower, waitsForShards)
	stall(q)
	require.Equal(t, Running, get(t, q, follower).State, "nobody wants its turn")

	next := submit(t, q, Request{Kind: "stuck"})
	stall(q)
	await(t, q, next, is(Running))
	require.Equal(t, Pending, get(t, q, follower).State)

	require.NoError(t, os.Remove(filepath.Join(p.Data, "train_letters1.txt")))
	nodetest.WriteShard(t, filepath.Join(p.Data, "train_letters3.txt"), 50, 4, 3, 9)
	require.NoError(t, os.WriteFile(filepath.Join(p.Data, "_SUCCESS"), nil, 0o644))
	rest(t, p.Data)
	require.NoError(t, q.Cancel(next))
	after := await(t, q, follower, is(Finished))
	assert.Equal(t, []int{4, 8, 3}, []int{after.ResumedFrom, after.Round, after.Shards})
	assert.Equal(t, before.Errors, after.Errors[:5])
	assert.Contains(t, fmt.Sprint(after.Notices), "kept copies (shards: train_letters1.txt)")
}

func TestAFollowerKeepsItsTurnWhileAnotherJobWorks(t *testing.T) {
	q := open(t, Config{Local: true, MaxRunning: 2, Runners: map[string]Runner{"stuck": stuck}})
	p := small(restedFolder(t))
	p.Follow = true
	follower := submit(t, q, Request{Params: p})
	await(t, q, follower, waitsForShards)
	submit(t, q, Request{Kind: "stuck"})
	submit(t, q, Request{Kind: "stuck"})
	stall(q)
	q.mu.Lock()
	defer q.mu.Unlock()
	assert.False(t, q.entries[1].givesWay)
}

func TestAFollowerKeepsItsTurnWhileACancelledJobIsAboutToFreeOne(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	q := open(t, Config{MaxRunning: 2, Runners: map[string]Runner{"slow to stop": func(ctx context.Context, a *Attempt) (Outcome, error) {
		a.Report(Progress{Round: 1, waitsForShards: true})
		<-release
		return stuck(ctx, a)
	}}})
	var ids []string
	for range 3 {
		ids = append(ids, submit(t, q, Request{Kind: "slow to stop"}))
	}
	for _, id := range ids[:2] {
		await(t, q, id, waitsForShards)
	}
	q.look(time.Now(), false)
	require.NoError(t, q.Cancel(ids[1]))
	stall(q)
	q.mu.Lock()
	defer q.mu.Unlock()
	assert.False(t, q.entries[1].givesWay)
}

func TestALookBetweenAJobsEndAndTheEndOfItsTurnHarmsNothing(t *testing.T) {
	attempts := make(chan *Attempt, 1)
	config := Config{Local: true, Runners: map[string]Runner{"told": told(attempts)}}
	q := open(t, config)
	id := submit(t, q, Request{Kind: "told"})
	<-attempts
	config.Dir = crash(t, q)
	q = open(t, config)

	// It has a crash to be forgiven, and gets both further and to its end since the last look.
	attempt, curve := <-attempts, []float64{0.9, 0.5}
	attempt.Report(Progress{Round: 1, Rounds: 1, Errors: curve})
	require.NoError(t, q.saveFinished(attempt.entry, Outcome{}))
	q.look(time.Now(), false)
	require.NoError(t, q.Close())

	job := get(t, open(t, config), id)
	assert.Equal(t, Finished, job.State)
	assert.Equal(t, curve, job.Errors)
}
