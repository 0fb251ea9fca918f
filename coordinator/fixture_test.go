package coordinator_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/gaggle/gaggle/compute"
	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/learn/params"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// journal collects a log.
type journal struct {
	mu   sync.Mutex
	text strings.Builder
}

func (j *journal) Write(b []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.Write(b)
}

func (j *journal) String() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.String()
}

func newCoordinator(t *testing.T, config coordinator.Config) (*coordinator.Coordinator, *journal) {
	logged := new(journal)
	config.Log = slog.New(slog.NewTextHandler(logged, nil))
	c := coordinator.New(config)
	t.Cleanup(c.Close)
	return c, logged
}

// background runs serve until the test ends or stop is called.
func background(t testing.TB, serve func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- serve(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		require.NoError(t, <-done)
	})
	t.Cleanup(stop)
	return stop
}

func loopback() wire.ServerConfig {
	return wire.ServerConfig{Bind: "127.0.0.1", Log: slog.New(slog.DiscardHandler)}
}

func startNode(t *testing.T) dataset.Node {
	node, err := compute.Listen(compute.Config{Wire: loopback()})
	require.NoError(t, err)
	background(t, node.Serve)
	return dataset.Node{Host: "127.0.0.1", Port: node.Port()}
}

// rowsOf makes three classes that overlap, so that the error tells models apart.
func rowsOf(seed uint64, rows int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var text strings.Builder
	for range rows {
		class := random.IntN(3)
		fmt.Fprintf(&text, "%d,%d,%d,%d,%d\n", 3*class+random.IntN(6), 6-2*class+random.IntN(7), random.IntN(9), class*class+random.IntN(4), class)
	}
	return text.String()
}

// write gives the file an old date, as a shard has that was written elsewhere and then renamed.
func write(t *testing.T, path, text string) string {
	staged := filepath.Join(t.TempDir(), "staged")
	require.NoError(t, os.WriteFile(staged, []byte(text), 0o644))
	require.NoError(t, os.Chtimes(staged, time.Time{}, time.Now().Add(-time.Hour)))
	require.NoError(t, os.Rename(staged, path))
	return path
}

func shardPath(dir string, n int) string { return fmt.Sprintf("%s/train_letters%d.txt", dir, n) }

func smallFolder(t *testing.T, shards int) string {
	dir := t.TempDir()
	for n := 1; n <= shards; n++ {
		write(t, shardPath(dir, n), rowsOf(uint64(n), 40+10*n))
	}
	write(t, dir+"/validate_letters.txt", rowsOf(0, 500))
	return dir
}

// small describes a quick job on dir, with more parameters as name=value.
func small(t *testing.T, dir string, more ...string) params.Params {
	p := params.Params{Data: dir}
	for _, setting := range append([]string{"rounds=6", "epochs=3", "hidden=5", "eta=0.001"}, more...) {
		name, value, _ := strings.Cut(setting, "=")
		require.NoError(t, p.Set(name, value))
	}
	return p
}

func trainLocally(t *testing.T, job coordinator.Job) (*coordinator.Result, string) {
	t.Helper()
	c, logged := newCoordinator(t, coordinator.Config{})
	job.Local = true
	result, err := c.Train(t.Context(), job)
	require.NoError(t, err)
	return result, logged.String()
}

func requireSameModel(t *testing.T, want, got *coordinator.Result) {
	t.Helper()
	require.Equal(t, want.Errors, got.Errors)
	wantState, err := want.Learner.MarshalBinary()
	require.NoError(t, err)
	gotState, err := got.Learner.MarshalBinary()
	require.NoError(t, err)
	require.Equal(t, wantState, gotState)
}

func readVectors[T any](t testing.TB, name string) (vectors T) {
	text, err := os.ReadFile("../testdata/vectors/" + name)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &vectors))
	return vectors
}
