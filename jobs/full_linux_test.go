package jobs

import (
	"context"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// inOwnProcess runs the test again in a child, and is true only there. The go command has a test
// binary log the files that it opens, and so small a limit would fail that log too.
func inOwnProcess(t *testing.T) bool {
	const mark = "GAGGLE_TEST_CHILD"
	if os.Getenv(mark) != "" {
		return true
	}
	t.Parallel()
	child := gaggletest.Run(t, ".", "env", mark+"=1", os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v")
	require.Contains(t, child.Stdout, "--- PASS: "+t.Name(), child.Stderr)
	require.Zero(t, child.Status, child.Stdout)
	return false
}

func TestAFirstStartOnAFullDiskDoesNotSpoilTheNext(t *testing.T) {
	if !inOwnProcess(t) {
		return
	}
	page := uint64(os.Getpagesize())
	for _, room := range []uint64{0, 100, page, 2 * page, 3*page + 1, 4 * page, 5 * page} {
		dir := t.TempDir()
		makeRoom := gaggletest.FillDisk(t, room)
		_, err := Open(t.Context(), Config{Dir: dir})
		makeRoom()
		require.Error(t, err)
		assert.Empty(t, open(t, Config{Dir: dir}).List())
	}
}

// The records' pages lie beyond the first two, so this leaves room for a small model and no record.
func roomForAModel() uint64 { return 2 * uint64(os.Getpagesize()) }

func waitsForDisk(job Job) bool { return job.WaitingFor == "disk" }

func TestAJobIsFinishedOnlyOnceItsResultIsOnDisk(t *testing.T) {
	if !inOwnProcess(t) {
		return
	}
	for _, room := range []uint64{100, roomForAModel()} {
		full := make(chan struct{})
		config := Config{Local: true, Runners: map[string]Runner{"late": func(ctx context.Context, a *Attempt) (Outcome, error) {
			<-full
			return train(ctx, a)
		}}}
		q := open(t, config)
		id := submit(t, q, Request{Kind: "late", Params: small(shardFolder(t))})
		makeRoom := gaggletest.FillDisk(t, room)
		close(full)
		assert.Equal(t, Running, await(t, q, id, waitsForDisk).State)
		assert.Equal(t, room > 100, exists(q.folder.model(1)))

		// A restart on the disk that is still full loses nothing either.
		assert.Error(t, q.Close())
		config.Dir = q.config.Dir
		q = open(t, config)
		await(t, q, id, waitsForDisk)
		makeRoom()
		await(t, q, id, is(Finished))
		trained := modelOf(t, q, id)
		assert.Equal(t, trained, modelOf(t, open(t, Config{Dir: crash(t, q)}), id))
	}
}

func TestAThriftCallerDoesNotWaitForTheDisk(t *testing.T) {
	if !inOwnProcess(t) {
		return
	}
	q := open(t, Config{})
	job := coordinator.Job{Params: small(shardFolder(t)), Local: true}
	trained, full := make(chan struct{}), make(chan struct{})
	answered := make(chan error)
	go func() {
		_, err := q.Through(func(ctx context.Context, job coordinator.Job) (*coordinator.Result, error) {
			defer func() { close(trained); <-full }()
			return q.config.Coordinator.Train(ctx, job)
		})(t.Context(), job)
		answered <- err
	}()
	<-trained
	makeRoom := gaggletest.FillDisk(t, roomForAModel())
	close(full)
	require.NoError(t, <-answered)
	assert.True(t, waitsForDisk(get(t, q, "1")))
	makeRoom()
	await(t, q, "1", is(Finished))
}
