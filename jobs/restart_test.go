package jobs

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"

	"github.com/gaggle/gaggle/internal/cluster/admission"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/model"
)

func TestWhatWasAcknowledgedOutlivesACrash(t *testing.T) {
	config := Config{MaxRunning: 1, Runners: map[string]Runner{"stuck": stuck}}
	q := open(t, config)
	running, cancelled := submit(t, q, Request{Kind: "stuck"}), submit(t, q, Request{Kind: "stuck"})
	keyed := Request{Params: small(shardFolder(t)), Key: "once"}
	pending := submit(t, q, keyed)
	require.NoError(t, q.Cancel(cancelled))
	started := get(t, q, running).Started

	config.Dir, config.Local = crash(t, q), true
	q = open(t, config)
	assert.Equal(t, []State{Running, Cancelled, Pending}, []State{get(t, q, running).State, get(t, q, cancelled).State, get(t, q, pending).State})
	assert.True(t, started.Equal(get(t, q, running).Started))
	assert.Equal(t, pending, submit(t, q, keyed))
	require.NoError(t, q.Cancel(running))
	await(t, q, pending, is(Finished))
}

func TestARelativePathKeepsItsMeaningInAnotherFolder(t *testing.T) {
	data := shardFolder(t)
	t.Chdir(filepath.Dir(data))
	q := open(t, Config{})
	id := submit(t, q, Request{Params: small(filepath.Base(data))})
	require.NoError(t, q.Close())

	t.Chdir(t.TempDir())
	job := await(t, open(t, Config{Dir: q.config.Dir, Local: true}), id, is(Finished))
	assert.Equal(t, filepath.Base(data), job.Name)
}

func TestAJobThatNeverGetsFurtherIsGivenUpAfterManyCrashes(t *testing.T) {
	round := 0
	config := Config{Local: true, Runners: map[string]Runner{
		"stuck": stuck,
		"advancing": func(ctx context.Context, a *Attempt) (Outcome, error) {
			round++
			a.Report(Progress{Round: round})
			return stuck(ctx, a)
		},
	}}
	q := open(t, config)
	advancing, guilty := submit(t, q, Request{Kind: "advancing"}), submit(t, q, Request{Kind: "stuck"})

	for life := 1; life <= admission.SuspectAt; life++ {
		await(t, q, advancing, func(job Job) bool { return job.Round == life })
		q.look(time.Now(), false)
		require.Equal(t, Running, get(t, q, guilty).State, "in life %d", life)
		config.Dir = crash(t, q)
		q = open(t, config)
	}
	for range admission.GiveUpAt - admission.SuspectAt {
		require.Equal(t, []State{Pending, Running}, []State{get(t, q, advancing).State, get(t, q, guilty).State}, "a suspect runs alone")
		config.Dir = crash(t, q)
		q = open(t, config)
	}
	assert.Contains(t, await(t, q, guilty, is(Failed)).Cause, "died 8 times in a row")
	assert.Equal(t, Running, get(t, q, advancing).State)
}

func TestCleanStopsAndCrashesDuringLongWaitsFailNoJob(t *testing.T) {
	config := Config{Dir: t.TempDir(), Runners: map[string]Runner{"stuck": stuck}}
	q := open(t, config)
	id := submit(t, q, Request{Kind: "stuck"})
	for range admission.GiveUpAt + 1 {
		require.NoError(t, q.Close())
		q = open(t, config)
	}
	for range admission.GiveUpAt + 1 {
		q.look(time.Now(), true)
		q.look(time.Now().Add(harmlessAfter), true)
		config.Dir = crash(t, q)
		q = open(t, config)
	}
	assert.Equal(t, Running, get(t, q, id).State)
}

func TestTheCurveOutlivesACrashOnceItIsSaved(t *testing.T) {
	attempts := make(chan *Attempt, 1)
	q := open(t, Config{Runners: map[string]Runner{"told": told(attempts)}})
	submit(t, q, Request{Kind: "told"})
	attempt, curve := <-attempts, []float64{0.9, 0.5, 0.4}
	attempt.Report(Progress{Round: 2, Rounds: 9, Errors: curve})
	q.saveProgress()
	job := get(t, open(t, Config{Dir: crash(t, q), Runners: map[string]Runner{"told": stuck}}), "1")
	assert.Equal(t, curve, job.Errors)
	assert.Equal(t, 2, job.Round)
}

func TestLeftoversGoAndStrangersFilesStay(t *testing.T) {
	q := open(t, Config{Local: true})
	await(t, q, submit(t, q, Request{Params: small(shardFolder(t))}), is(Finished))
	await(t, q, submit(t, q, Request{Params: params.Params{Data: t.TempDir()}}), is(Failed))
	dir := crash(t, q)
	const random = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	gone := []string{"checkpoints/1", "models/2.npz", "models/.tmp-" + random, "uploads/" + random, "uploads/.tmp-" + random}
	kept := []string{"checkpoints/mine", "models/best.npz", "models/2024.npz", "uploads/table.csv"}
	for _, name := range append(gone, kept...) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o644))
	}
	open(t, Config{Dir: dir})
	for _, name := range gone {
		assert.NoFileExists(t, filepath.Join(dir, name))
	}
	for _, name := range append(kept, "models/1.npz") {
		assert.FileExists(t, filepath.Join(dir, name))
	}
}

func sample(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/state-v1")))
	return dir
}

// The sample is what kill -9 left of a coordinator. It is never regenerated.
func TestVersion1IsTakenUp(t *testing.T) {
	q := open(t, Config{Dir: sample(t), Local: true})
	finished := get(t, q, "1")
	assert.Equal(t, Finished, finished.State)
	assert.Equal(t, "shapes.csv", finished.Name)
	assert.Len(t, finished.Errors, 4)
	trained, err := model.Load(q.folder.model(1))
	require.NoError(t, err)
	assert.Equal(t, []string{"narrow", "wide"}, trained.Labels())

	assert.Contains(t, get(t, q, "2").Cause, `no column "colour"`)
	assert.Equal(t, Cancelled, get(t, q, "4").State)
	resumed := await(t, q, "3", is(Finished))
	assert.Positive(t, resumed.ResumedFrom)
	// Job 5 was pending, and has the same parameters.
	assert.InDeltaSlice(t, await(t, q, "5", is(Finished)).Errors, resumed.Errors, 1e-9)
}

func TestAFolderThatCannotBeUsedIsRefusedAndLeftAlone(t *testing.T) {
	edit := func(change func(*bolt.Tx) error) func(string) {
		return func(path string) {
			db, err := bolt.Open(path, 0o600, nil)
			require.NoError(t, err)
			require.NoError(t, db.Update(change))
			require.NoError(t, db.Close())
		}
	}
	rewrite := func(change func([]byte) []byte) func(string) {
		return func(path string) {
			content, err := os.ReadFile(path)
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(path, change(content), 0o600))
		}
	}
	const metaPages = 2 * 4096
	for _, c := range []struct {
		cause  string
		damage func(path string)
	}{
		{"version 2.*upgrade gaggle", edit(func(tx *bolt.Tx) error { return tx.Bucket([]byte("meta")).Put([]byte("version"), []byte("2")) })},
		{"not a gaggle queue", edit(func(tx *bolt.Tx) error { return tx.DeleteBucket([]byte("meta")) })},
		{"is damaged", edit(func(tx *bolt.Tx) error { return tx.Bucket([]byte("jobs")).Put([]byte("9"), []byte("{")) })},
		{"invalid database", rewrite(func(b []byte) []byte { return bytes.Repeat([]byte("x"), len(b)) })},
		{"is damaged", rewrite(func(b []byte) []byte { return append(b[:metaPages], make([]byte, len(b)-metaPages)...) })},
		{"jobs.db", rewrite(func(b []byte) []byte { return b[:metaPages] })},
	} {
		dir := sample(t)
		c.damage(filepath.Join(dir, "jobs.db"))
		_, err := Open(t.Context(), Config{Dir: dir})
		require.Error(t, err)
		assert.Regexp(t, c.cause, err.Error())
		assert.FileExists(t, filepath.Join(dir, "models", "1.npz"))
	}

	_, err := Open(t.Context(), open(t, Config{}).config)
	assert.ErrorContains(t, err, "in use by another process")
}
