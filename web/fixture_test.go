package web_test

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/jobs"
	"github.com/gaggle/gaggle/web"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A site is a server, its queue and its coordinator, in this process.
type site struct {
	t      *testing.T
	url    string
	client *http.Client
}

func serve(t *testing.T, config web.Config, queueConfig jobs.Config) site {
	return serveFor(t, coordinator.Config{}, config, queueConfig)
}

func serveFor(t *testing.T, clusterConfig coordinator.Config, config web.Config, queueConfig jobs.Config) site {
	cluster := coordinator.New(clusterConfig)
	t.Cleanup(cluster.Close)
	config.Coordinator, queueConfig.Coordinator, queueConfig.Dir = cluster, cluster, t.TempDir()
	config.Address = netip.MustParseAddrPort("127.0.0.1:0")
	server, err := web.Listen(config)
	require.NoError(t, err)
	queue, err := jobs.Open(t.Context(), queueConfig)
	require.NoError(t, err)

	served := make(chan error)
	go func() { served <- server.Serve(t.Context(), queue) }()
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: gaggletest.Patience}
	t.Cleanup(func() {
		assert.NoError(t, <-served)
		assert.NoError(t, queue.Close())
	})
	return site{t, "http://127.0.0.1:" + strconv.Itoa(server.Port()), client}
}

type reply struct {
	status int
	header http.Header
	body   string
}

// ask sends "METHOD PATH" with headers written as "Name: value".
func (s site) ask(route, body string, headers ...string) reply {
	s.t.Helper()
	return s.send(route, strings.NewReader(body), headers...)
}

func (s site) send(route string, body io.Reader, headers ...string) reply {
	s.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, body)
	require.NoError(s.t, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if request.Header.Set(name, value); name == "Host" {
			request.Host = value
		}
	}
	response, err := s.client.Do(request)
	require.NoError(s.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	return reply{response.StatusCode, response.Header, string(text)}
}

func decode[T any](t *testing.T, status int, r reply) (value T) {
	t.Helper()
	require.Equal(t, status, r.status, r.body)
	require.Equal(t, "application/json", r.header.Get("Content-Type"))
	require.NoError(t, json.Unmarshal([]byte(r.body), &value))
	return value
}

type failure struct{ Error, Parameter string }

// events returns a function that gives the data of the next event of a name.
func (s site) events() (next func(name string) []byte) {
	ctx, cancel := context.WithCancel(context.Background())
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url+"/api/events", nil)
	require.NoError(s.t, err)
	response, err := s.client.Do(request)
	require.NoError(s.t, err)
	s.t.Cleanup(func() {
		cancel()
		response.Body.Close()
	})
	require.Equal(s.t, "text/event-stream", response.Header.Get("Content-Type"))
	lines := bufio.NewScanner(response.Body)
	return func(name string) []byte {
		for lines.Scan() {
			if lines.Text() == "event: "+name && lines.Scan() {
				return []byte(strings.TrimPrefix(lines.Text(), "data: "))
			}
		}
		require.FailNow(s.t, "the stream ended", "%v", lines.Err())
		return nil
	}
}

const table = "a,b,side\n1,9,left\n2,8,left\n1,7,left\n3,9,left\n2,6,left\n9,1,right\n8,2,right\n7,1,right\n9,3,right\n6,2,right\n"
