package serve

import (
	"fmt"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAReplacedModelIsTakenUpAndADamagedOneIsNot(t *testing.T) {
	f := newFolder(t)
	f.gaggle(trainChurn + " --out model.npz")
	f.gaggle("train customers.csv --label spend --ignore churned,joined --rounds 2 --out other.npz")
	const route, body = "POST /predict", `{"rows": [` + aRow + "]}"
	first, other := f.read("model.npz"), f.read("other.npz")
	s := f.serve("model.npz")
	answers := map[string]string{first: s.ask(route, body).body, other: f.serve("other.npz").ask(route, body).body}

	var done atomic.Bool
	var callers sync.WaitGroup
	stopCallers := func() {
		done.Store(true)
		callers.Wait()
	}
	defer stopCallers()
	for range 2 {
		callers.Go(func() {
			for !done.Load() {
				got, err := s.try(route, body)
				if !assert.NoError(t, err) || !assert.Contains(t, []string{answers[first], answers[other]}, got.body) {
					return
				}
			}
		})
	}

	reloads := 0
	awaitReload := func(content string) {
		t.Helper()
		reloads++
		s.Await(fmt.Sprintf(`reloaded the model.* reloads=%d\n`, reloads))
		require.Equal(t, answers[content], s.ask(route, body).body)
	}
	replace := func(content string) {
		t.Helper()
		f.write("next.npz", content)
		require.NoError(t, os.Rename(f.path("next.npz"), f.path("model.npz")))
	}
	type description struct {
		Task        string
		ReloadError string `json:"reload_error"`
	}

	replace(other)
	awaitReload(other)
	replace(first[:len(first)/2])
	s.Await(`keeping the earlier model.*cannot use model.npz`)
	require.Equal(t, answers[other], s.ask(route, body).body)
	kept := decode[description](t, http.StatusOK, s.ask("GET /model", ""))
	require.Equal(t, "regression", kept.Task)
	require.Contains(t, kept.ReloadError, "cannot use model.npz")

	require.NoError(t, os.Remove(f.path("model.npz")))
	s.Await(`keeping the earlier model.*opening the model`)
	replace(first)
	awaitReload(first)
	require.Equal(t, description{Task: "classification"}, decode[description](t, http.StatusOK, s.ask("GET /model", "")))
	require.Contains(t, s.ask("GET /metrics", "").body, "gaggle_model_reload_failures_total 2\n")

	f.write("model.npz", other) // as cp does it
	awaitReload(other)

	// Files that are written together differ in neither size nor times.
	f.write("a.npz", first)
	f.write("b.npz", first)
	for _, name := range []string{"a.npz", "b.npz"} {
		require.NoError(t, os.Symlink(name, f.path("next.npz")))
		require.NoError(t, os.Rename(f.path("next.npz"), f.path("model.npz")))
		awaitReload(first)
	}

	stopCallers()
	s.Signal(syscall.SIGTERM)
	require.Zero(t, s.Wait())
}
