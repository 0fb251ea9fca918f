package compute_test

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/compute"
	"github.com/gaggle/gaggle/gen-go/coordinator_node"
	"github.com/gaggle/gaggle/gen-go/gaggle"
	"github.com/gaggle/gaggle/internal/cluster/certs"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// A registrar is the part of a coordinator that hears joins. It refuses all tokens but "secret".
type registrar struct {
	coordinator_node.Coordinator
	peer  wire.Peer
	heard chan<- string
}

func (registrar) Describe(context.Context) (*gaggle.Description, error) {
	return new(gaggle.Description), nil
}

func (r registrar) Join(_ context.Context, id, host string, port int32, tls bool, token string) error {
	r.heard <- fmt.Sprintf("join %s host=%s port=%d tls=%t verified=%t", id, host, port, tls, r.peer.Verified)
	if token != "secret" {
		return &gaggle.Refused{Cause: "wrong token"}
	}
	return nil
}

func (r registrar) Leave(_ context.Context, id, token string) error {
	r.heard <- "leave " + id + " " + token
	return nil
}

type coordinator struct {
	port    int
	address string
	heard   chan string
	stop    func()
}

func startCoordinator(t *testing.T, config wire.ServerConfig) coordinator {
	t.Helper()
	server, err := wire.Listen(config)
	require.NoError(t, err)
	c := coordinator{port: server.Port(), address: "127.0.0.1:" + strconv.Itoa(server.Port()), heard: make(chan string, 1000)}
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		_ = server.Serve(ctx, func(peer wire.Peer) thrift.TProcessor {
			return gaggle.NewGoCoordinatorProcessor(registrar{peer: peer, heard: c.heard})
		})
	})
	c.stop = func() { cancel(); serving.Wait() }
	t.Cleanup(c.stop)
	return c
}

func TestANodeJoinsRejoinsAndLeaves(t *testing.T) {
	t.Parallel()
	first := startCoordinator(t, wire.ServerConfig{})
	n := start(t, compute.Config{Token: "secret", Join: compute.Join{Coordinator: first.address}})
	host, err := os.Hostname()
	require.NoError(t, err)
	id := fmt.Sprintf("%s:%d", host, n.port)
	join := fmt.Sprintf("join %s host= port=%d tls=false verified=false", id, n.port)
	require.Equal(t, join, <-first.heard)

	first.stop()
	n.log.Await(t, "cannot reach the coordinator")
	second := startCoordinator(t, wire.ServerConfig{Port: first.port})
	require.Equal(t, join, <-second.heard)

	n.stop()
	require.NoError(t, n.wait())
	var last string
	for len(second.heard) > 0 {
		last = <-second.heard
	}
	require.Equal(t, "leave "+id+" secret", last)
}

func TestARefusalIsLoggedOnce(t *testing.T) {
	t.Parallel()
	c := startCoordinator(t, wire.ServerConfig{})
	n := start(t, compute.Config{Join: compute.Join{Coordinator: c.address, ID: "rack4", Host: "localhost"}})
	for range 2 {
		require.Contains(t, <-c.heard, "join rack4 host=localhost ")
	}
	n.stop()
	require.NoError(t, n.wait())
	require.Equal(t, 1, strings.Count(n.log.String(), "wrong token"))
}

func TestANodeWithTLSJoinsOverItFromItsBoundAddress(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, certs.Create(dir, time.Hour))
	secure, err := wire.LoadTLS(dir)
	require.NoError(t, err)
	c := startCoordinator(t, wire.ServerConfig{TLS: secure, AlsoPlain: true})
	n := start(t, compute.Config{Wire: wire.ServerConfig{TLS: secure, Bind: "127.0.0.1"}, Join: compute.Join{Coordinator: c.address, ID: "a"}})
	require.Equal(t, fmt.Sprintf("join a host=127.0.0.1 port=%d tls=true verified=true", n.port), <-c.heard)
}

func TestAPythonCoordinatorIsNotHeld(t *testing.T) {
	t.Parallel()
	pair := gaggletest.NewPythonPair(t, t.TempDir(), false)
	python := pair.Coordinator("0", "1")
	n := start(t, compute.Config{Join: compute.Join{Coordinator: python.Address()}})
	n.log.Await(t, "not a Go coordinator")

	found, err := coordinator_node.NewCoordinatorClient(dial(t, python.Address()).Conn).InitCoordinator(t.Context(), "missing.txt")
	require.NoError(t, err)
	require.False(t, found)
	python.Kill()
}
