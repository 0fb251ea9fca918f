package jobs

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/internal/dev/nodetest"
	"github.com/gaggle/gaggle/internal/learn/params"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// open gives config a folder and a coordinator where it has none.
func open(t *testing.T, config Config) *Queue {
	t.Helper()
	if config.Dir == "" {
		config.Dir = t.TempDir()
	}
	config.Coordinator = coordinator.New(coordinator.Config{Files: config.Files})
	t.Cleanup(config.Coordinator.Close)
	q, err := Open(context.Background(), config)
	require.NoError(t, err)
	t.Cleanup(func() { q.Close() })
	return q
}

// crash returns a copy of q's folder as the death of its process would leave it now.
func crash(t *testing.T, q *Queue) string {
	q.mu.Lock()
	dir := t.TempDir()
	err := os.CopyFS(dir, os.DirFS(q.config.Dir))
	q.mu.Unlock()
	require.NoError(t, err)
	require.NoError(t, q.Close())
	return dir
}

func shardFolder(t *testing.T) string {
	dir := t.TempDir()
	for n, name := range []string{"validate_letters.txt", "train_letters1.txt", "train_letters2.txt"} {
		nodetest.WriteShard(t, filepath.Join(dir, name), 50, 4, 3, uint64(n))
	}
	return dir
}

func small(data string) params.Params {
	return params.Params{Data: data, Rounds: new(4), Epochs: new(2), Hidden: []int{5}}
}

func submit(t *testing.T, q *Queue, request Request) string {
	t.Helper()
	job, err := q.Submit(request)
	require.NoError(t, err)
	return job.ID
}

func get(t *testing.T, q *Queue, id string) Job {
	t.Helper()
	job, err := q.Get(id)
	require.NoError(t, err)
	return job
}

func await(t *testing.T, q *Queue, id string, wanted func(Job) bool) (job Job) {
	t.Helper()
	require.Eventually(t, func() bool {
		job, _ = q.Get(id) // It may not have been submitted yet.
		return wanted(job) || job.ID != "" && job.State.Ended()
	}, gaggletest.Patience, 2*time.Millisecond)
	require.True(t, wanted(job), "%+v", job)
	return job
}

func is(state State) func(Job) bool { return func(job Job) bool { return job.State == state } }

func modelOf(t *testing.T, q *Queue, id string) []byte {
	t.Helper()
	file, err := q.Model(id)
	require.NoError(t, err)
	defer file.Close()
	content, err := io.ReadAll(file)
	require.NoError(t, err)
	return content
}

// stuck is a kind of job that gets nowhere.
func stuck(ctx context.Context, _ *Attempt) (Outcome, error) {
	<-ctx.Done()
	return Outcome{}, ctx.Err()
}

// told is a stuck job that hands its attempt to the test.
func told(attempts chan<- *Attempt) Runner {
	return func(ctx context.Context, a *Attempt) (Outcome, error) {
		attempts <- a
		return stuck(ctx, a)
	}
}

func table() string {
	text := "width,height,shape\n"
	for i := range 60 {
		text += fmt.Sprintf("%d,%d,%s\n", i%7+5*(i%2), i%5, []string{"narrow", "wide"}[i%2])
	}
	return text
}

func upload(t *testing.T, q *Queue, name, text string) Upload {
	t.Helper()
	stored, err := q.Upload(t.Context(), name, strings.NewReader(text))
	require.NoError(t, err)
	return stored
}
