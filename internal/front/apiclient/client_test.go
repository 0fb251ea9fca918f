package apiclient_test

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/front/apiclient"
	"github.com/gaggle/gaggle/internal/learn/params"
)

func clientOf(t *testing.T, handle http.HandlerFunc) *apiclient.Client {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	client, err := apiclient.New(server.URL, "")
	require.NoError(t, err)
	return client
}

func TestALostAnswerIsAskedForAgainUnderTheSameKey(t *testing.T) {
	keys, calls := make(chan string, 2), new(atomic.Int32)
	job, err := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		if keys <- r.Header.Get("Idempotency-Key"); calls.Add(1) == 1 {
			panic(http.ErrAbortHandler)
		}
		_, _ = io.WriteString(w, `{"id": "7"}`)
	}).Submit(t.Context(), params.Params{})
	require.NoError(t, err)
	assert.Equal(t, "7", job.ID)
	first := <-keys
	assert.NotEmpty(t, first)
	assert.Equal(t, first, <-keys)
}

func TestADownloadThatBreaksOffLeavesTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.npz")
	require.NoError(t, os.WriteFile(path, []byte("old"), 0o644))
	err := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		_, _ = io.WriteString(w, "half")
	}).Model(t.Context(), "1", path)
	assert.ErrorIs(t, err, apiclient.ErrNoAnswer)
	kept, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "old", string(kept))
}

func TestAnotherKindOfServerIsNotTakenForACoordinator(t *testing.T) {
	for status, body := range map[int]string{http.StatusOK: "<html>", http.StatusAccepted: "{}", http.StatusFound: "", http.StatusNotFound: "<html>"} {
		_, err := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}).Submit(t.Context(), params.Params{})
		assert.ErrorContains(t, err, "--http address", "status %d", status)
	}
}

func TestAProxysLimitOnSizeIsNamedAsSuch(t *testing.T) {
	path := filepath.Join(t.TempDir(), "table.csv")
	require.NoError(t, os.WriteFile(path, []byte("a,b\n1,2\n"), 0o644))
	for body, want := range map[string]string{"<html>": "raise its limit on request bodies", `{"error": "raise --max-upload-size"}`: "--max-upload-size"} {
		_, err := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, body, http.StatusRequestEntityTooLarge)
		}).Upload(t.Context(), path)
		assert.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "--server")
	}
}

// net/http repeats a keyed request by itself when a kept connection dies, so a
// failure to dial does not show that nothing was sent.
func TestAJobSentJustBeforeARestartIsAskedForAgain(t *testing.T) {
	keys := make(chan string, 2)
	var dying *httptest.Server
	dying = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			keys <- r.Header.Get("Idempotency-Key")
			dying.Listener.Close()
			panic(http.ErrAbortHandler)
		}
		_, _ = io.WriteString(w, `{"jobs": []}`)
	}))
	defer dying.Close()
	restarted := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		keys <- r.Header.Get("Idempotency-Key")
		_, _ = io.WriteString(w, `{"id": "7"}`)
	})}
	defer restarted.Close()

	client, err := apiclient.New(dying.URL, "")
	require.NoError(t, err)
	_, err = client.List(t.Context(), "")
	require.NoError(t, err)
	restartOnRefusal := &httptrace.ClientTrace{ConnectDone: func(network, address string, refused error) {
		if refused == nil {
			return
		}
		if listener, err := net.Listen(network, address); err == nil {
			go func() { _ = restarted.Serve(listener) }()
		}
	}}
	job, err := client.Submit(httptrace.WithClientTrace(t.Context(), restartOnRefusal), params.Params{})
	require.NoError(t, err)
	assert.Equal(t, "7", job.ID)
	first := <-keys
	assert.Equal(t, first, <-keys)
}
