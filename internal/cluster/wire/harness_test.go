package wire_test

import (
	"context"
	"errors"
	"io"
	"net"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/gaggle/gaggle/gen-go/compute_node"
	"github.com/gaggle/gaggle/gen-go/coordinator_node"
	"github.com/gaggle/gaggle/internal/cluster/certs"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type weights = coordinator_node.Weights

// A mirror echoes the weights of `train`, after doing what the file's name says.
type mirror struct {
	*server
	peer wire.Peer
}

func (mirror) Ping(context.Context) (bool, error) { return true, nil }

func (m mirror) ReceiveTask(context.Context) (bool, error) { return m.peer.Verified, nil }

func (m mirror) Train(ctx context.Context, w *weights, order string, _ float64, _ int32) (*weights, error) {
	switch order {
	case "panic":
		panic("a secret")
	case "fail":
		return nil, errors.New("told to fail")
	case "work":
		wire.BeginWork(ctx)
		fallthrough
	case "hold":
		m.started <- struct{}{}
		select {
		case <-m.proceed:
		case <-ctx.Done():
			m.cancelled <- struct{}{}
			return nil, ctx.Err()
		}
	}
	return w, nil
}

type server struct {
	*wire.Server
	t                           testing.TB
	log                         gaggletest.ServerLog
	started, proceed, cancelled chan struct{}
	stop                        func()
	wait                        func() error
}

func serve(t testing.TB, config wire.ServerConfig) *server {
	t.Helper()
	s := &server{t: t, started: make(chan struct{}, 64), proceed: make(chan struct{}), cancelled: make(chan struct{}, 64)}
	config.Log = s.log.Logger()
	var err error
	s.Server, err = wire.Listen(config)
	require.NoError(t, err)

	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() {
		served <- s.Serve(ctx, func(peer wire.Peer) thrift.TProcessor { return compute_node.NewComputeProcessor(mirror{s, peer}) })
	}()
	s.stop, s.wait = stop, sync.OnceValue(func() error { return <-served })
	t.Cleanup(func() {
		stop()
		require.NoError(t, s.wait())
	})
	return s
}

func (s *server) address() string { return "127.0.0.1:" + strconv.Itoa(s.Port()) }

type client struct {
	*compute_node.ComputeClient
	*wire.Conn
}

func dial(t testing.TB, dialer wire.Dialer, address string) client {
	t.Helper()
	conn, err := dialer.Dial(t.Context(), address, dialer.TLS != nil)
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	return client{compute_node.NewComputeClient(conn), conn}
}

func (s *server) dial() client { return dial(s.t, wire.Dialer{}, s.address()) }

func (c client) mustPing(t testing.TB) {
	t.Helper()
	alive, err := c.Ping(t.Context())
	require.NoError(t, err)
	require.True(t, alive)
}

// begin starts a `train` and returns where its error will arrive.
func (c client) begin(ctx context.Context, w *weights, order string) <-chan error {
	ended := make(chan error, 1)
	go func() {
		_, err := c.Train(ctx, w, order, 0, 0)
		ended <- err
	}()
	return ended
}

// send opens a bare socket and writes to it.
func (s *server) send(b []byte) net.Conn {
	s.t.Helper()
	socket, err := net.Dial("tcp", s.address())
	require.NoError(s.t, err)
	s.t.Cleanup(func() { socket.Close() })
	require.NoError(s.t, socket.SetDeadline(time.Now().Add(gaggletest.Patience)))
	_, err = socket.Write(b)
	require.NoError(s.t, err)
	return socket
}

// untilClosed returns all that the server says before it hangs up.
func untilClosed(t testing.TB, socket net.Conn) string {
	t.Helper()
	said, err := io.ReadAll(socket)
	if timeout, ok := errors.AsType[net.Error](err); ok {
		require.False(t, timeout.Timeout(), "the server kept the connection")
	}
	socket.Close()
	return string(said)
}

func matrix(rows, cols int) *weights {
	flat := make([]float64, rows*cols)
	for i := range flat {
		flat[i] = float64(i) + 0.1
	}
	return &weights{V: wire.Rows(flat, cols), W: [][]float64{{1}}}
}

func requireException(t testing.TB, err error, kind int32, text string) {
	t.Helper()
	exception, ok := errors.AsType[thrift.TApplicationException](err)
	require.True(t, ok, "%v is no exception", err)
	require.Equal(t, kind, exception.TypeId())
	require.ErrorContains(t, exception, text)
}

// cluster makes an authority and returns a member's dialler.
func cluster(t testing.TB) wire.Dialer {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, certs.Create(dir, time.Hour))
	config, err := wire.LoadTLS(dir)
	require.NoError(t, err)
	return wire.Dialer{TLS: config}
}
