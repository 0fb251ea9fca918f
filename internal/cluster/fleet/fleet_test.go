package fleet

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/cluster/nodefile"
	"github.com/gaggle/gaggle/internal/cluster/remote"
	"github.com/gaggle/gaggle/internal/dev/nodetest"
)

func TestLocalHosts(t *testing.T) {
	own, other := netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("192.0.2.2")
	m := machine{name: "rack1.example", addresses: []netip.Addr{own}}
	m.lookUp = func(_ context.Context, _, host string) ([]netip.Addr, error) {
		if ips, known := map[string][]netip.Addr{"alias": {other, own}, "rack2": {other}}[host]; known {
			return ips, nil
		}
		return nil, errors.New("no such host")
	}
	for _, host := range []string{"localhost", "LOCALHOST.", "127.0.0.2", "::1", "0.0.0.0", "192.0.2.1", "::ffff:192.0.2.1", "rack1", "Rack1.example", "alias"} {
		require.True(t, m.is(t.Context(), host), host)
	}
	for _, host := range []string{"192.0.2.2", "rack2", "rack1.other.example", "known-only-to-ssh"} {
		require.False(t, m.is(t.Context(), host), host)
	}

	name, err := os.Hostname()
	require.NoError(t, err)
	require.True(t, thisMachine().is(t.Context(), name))
}

func TestFindIgnoresCaseAndTheSpellingOfAnIP(t *testing.T) {
	nodes := []nodefile.Entry{{Host: "Rack1", Port: 1}, {Host: "Rack1", Port: 2, TLS: true}, {Host: "::1", Port: 2}}
	for address, want := range map[string]nodefile.Entry{"rack1:2": nodes[1], "[0:0::1]:2": nodes[2], "rack1:3": {}} {
		wanted, err := ParseAddress(address)
		require.NoError(t, err)
		got, found := Find(nodes, wanted)
		require.Equal(t, want, got)
		require.Equal(t, want.Port != 0, found)
	}
	for _, address := range []string{"", "rack1", ":1", "rack1:", "rack1:0", "rack1:65536", "rack1:-1", "rack1:http", "::1:2"} {
		_, err := ParseAddress(address)
		require.ErrorContains(t, err, fmt.Sprintf("%q", address))
	}
}

func TestWaitOutlastsALateStart(t *testing.T) {
	first := nodetest.Start(t, nodetest.Config{})
	first.Freeze()
	ended := make(chan []Outcome)
	go func() { ended <- Wait(t.Context(), []nodefile.Entry{first.Entry()}, remote.Config{}) }()
	first.AwaitCalls("describe", 1)
	first.Stop()
	nodetest.Start(t, nodetest.Config{Port: first.Port()})
	require.Equal(t, []Outcome{{Address: first.Address(), State: Up, Kind: "python"}}, <-ended)
}

func TestShutDownViaAServer(t *testing.T) {
	for _, c := range []struct {
		status      int
		body, cause string
	}{
		{http.StatusOK, `{"nodes":[{"address":"a:1","state":"stopped"}]}`, ""},
		{http.StatusOK, `{"nodes":[{"address":"a:1","state":"failed","cause":"no"}]}`, "1 of 1 nodes did not shut down, first a:1: no"},
		{http.StatusOK, `<html>`, "does not answer as a gaggle coordinator"},
		{http.StatusOK, `{}`, "does not answer as a gaggle coordinator"},
		{http.StatusUnauthorized, `{"error":"wrong\ntoken"}`, "401 Unauthorized: wrong token"},
		{http.StatusFound, "moved\n", "302 Found: moved"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			assert.Equal(t, "POST /api/nodes/shutdown Bearer secret", r.Method+" "+r.URL.Path+" "+r.Header.Get("Authorization"))
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}))
		t.Cleanup(server.Close)
		base, err := ParseServer(server.Listener.Addr().String() + "/")
		require.NoError(t, err)
		report, err := ShutDownVia(t.Context(), base, "secret")
		if err = errors.Join(err, report.Err()); c.cause != "" {
			require.ErrorContains(t, err, c.cause)
			continue
		}
		require.NoError(t, err)
		require.Equal(t, []Outcome{{Address: "a:1", State: Stopped}}, report.Nodes)
	}
}
