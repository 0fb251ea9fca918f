package jobs

import (
	"context"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/coordinator"
)

// call starts a Thrift caller's job that gets nowhere, and returns where its answer arrives.
func call(ctx context.Context, q *Queue) <-chan error {
	answer := make(chan error, 1)
	go func() {
		_, err := q.Through(func(ctx context.Context, _ coordinator.Job) (*coordinator.Result, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		})(ctx, coordinator.Job{})
		answer <- err
	}()
	return answer
}

func TestACallersJobIsInTheQueue(t *testing.T) {
	q, p, rounds := open(t, Config{}), small(shardFolder(t)), 0
	p.Eta = new(-0.001) // The API would refuse it, and Python takes it.
	result, err := q.Through(q.config.Coordinator.Train)(t.Context(), coordinator.Job{
		Params: p, Local: true, Progress: func(at coordinator.Progress) { rounds = at.Round },
	})
	require.NoError(t, err)
	assert.Equal(t, 4, rounds)

	q = open(t, Config{Dir: crash(t, q)})
	job := get(t, q, "1")
	assert.Equal(t, "thrift", job.Kind)
	assert.Equal(t, result.Errors, job.Errors)
	assert.NotEmpty(t, modelOf(t, q, "1"))
}

func TestACallersJobIsCancelledFromEitherSide(t *testing.T) {
	for _, state := range []State{Running, Pending} {
		q, id := open(t, Config{MaxRunning: 1, Runners: map[string]Runner{"stuck": stuck}}), 0
		if state == Pending {
			submit(t, q, Request{Kind: "stuck"})
			id++
		}
		next := func(ctx context.Context) (string, <-chan error) {
			answer := call(ctx, q)
			id++
			return await(t, q, strconv.Itoa(id), is(state)).ID, answer
		}

		cancelled, answer := next(t.Context())
		require.NoError(t, q.Cancel(cancelled))
		assert.ErrorContains(t, <-answer, "cancelled")

		ctx, hangUp := context.WithCancel(t.Context())
		abandoned, answer := next(ctx)
		hangUp()
		require.Error(t, <-answer)
		assert.Contains(t, await(t, q, abandoned, is(Cancelled)).Cause, "caller has gone")

		orphan, answer := next(t.Context())
		dir := crash(t, q)
		assert.ErrorContains(t, <-answer, "stopped")
		assert.Equal(t, stoppedUnderCaller, await(t, open(t, Config{Dir: dir}), orphan, is(Cancelled)).Cause)
	}
}
