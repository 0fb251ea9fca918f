package wire_test

import (
	"context"
	"io"
	"net"
	"testing"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// answering returns a client whose server says reply, whatever it is asked, and then nothing.
func answering(t *testing.T, reply []byte) (client, *net.TCPConn) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	c := dial(t, wire.Dialer{Limits: wire.Limits{MessageTimeout: time.Second}}, listener.Addr().String())
	socket, err := listener.Accept()
	require.NoError(t, err)
	t.Cleanup(func() { socket.Close() })
	_, err = socket.Write(reply)
	require.NoError(t, err)
	return c, socket.(*net.TCPConn)
}

func TestGarbageRepliesBreakTheConnection(t *testing.T) {
	start := gaggletest.Raw{0x80, 1, 0, byte(thrift.REPLY)}
	v := start.Text("train").I32(1).Field(thrift.STRUCT, 0).Field(thrift.LIST, 1)
	for cause, reply := range map[string]gaggletest.Raw{
		"--max-message-size":    v.List(thrift.LIST, 100_000_000),
		"BYTE in place of LIST": v.List(thrift.BYTE, 5).List(thrift.DOUBLE, 1<<30).Stop().Stop(),
		"stalled":               v.List(thrift.LIST, 2),
		"HTTP":                  gaggletest.Raw("HTTP/1.1 400 Bad Request\r\n"),
		"to call 7":             start.Text("train").I32(7).Stop(),
		`of "ping"`:             start.Text("ping").I32(1).Stop(),
		"of type 1":             gaggletest.Raw{0x80, 1, 0, byte(thrift.CALL)}.Text("train").I32(1).Stop(),
	} {
		t.Run(cause, func(t *testing.T) {
			c, _ := answering(t, reply)
			require.ErrorContains(t, <-c.begin(t.Context(), matrix(1, 1), ""), cause)
			require.True(t, c.Broken())
			_, err := c.Ping(t.Context())
			require.ErrorIs(t, err, net.ErrClosed)
		})
	}
}

func TestAServerThatHangsUpGivesEOF(t *testing.T) {
	for _, said := range [][]byte{nil, {0x80, 1}} {
		c, socket := answering(t, said)
		require.NoError(t, socket.CloseWrite())
		_, err := c.Ping(t.Context())
		require.ErrorIs(t, err, io.EOF)
	}
}

func TestACallObeysItsContext(t *testing.T) {
	// The small call blocks in reading, and the large one in writing.
	for _, w := range []*weights{matrix(1, 1), matrix(1000, 2000)} {
		c, _ := answering(t, nil)
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		require.ErrorIs(t, <-c.begin(ctx, w, ""), context.DeadlineExceeded)
		require.True(t, c.Broken())
		cancel()
	}
}

func TestAFinishedCallsContextNoLongerMatters(t *testing.T) {
	c := serve(t, wire.ServerConfig{}).dial()
	ctx, cancel := context.WithCancel(t.Context())
	require.NoError(t, <-c.begin(ctx, matrix(1, 1), ""))
	cancel()
	require.ErrorIs(t, <-c.begin(ctx, matrix(1, 1), ""), context.Canceled)
	c.mustPing(t)
}

func TestCallsAreWrittenAsPythonWritesThem(t *testing.T) {
	ping := gaggletest.Exchanges(t, "compute")[0]
	const sequenceEnd = 15
	ping.Call[sequenceEnd], ping.Reply[sequenceEnd] = 1, 1
	c, socket := answering(t, ping.Reply)
	c.mustPing(t)
	requireReads(t, socket, ping.Call)
}
