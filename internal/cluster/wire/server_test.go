package wire_test

import (
	"bytes"
	"io"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

func requireReads(t *testing.T, socket net.Conn, want []byte) {
	t.Helper()
	got := make([]byte, len(want))
	_, err := io.ReadFull(socket, got)
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func TestCallsMayComeInAnyPieces(t *testing.T) {
	s := serve(t, wire.ServerConfig{})
	train := gaggletest.Exchanges(t, "compute")[2]

	dripped := s.send(nil)
	for _, b := range train.Call {
		_, err := dripped.Write([]byte{b})
		require.NoError(t, err)
	}
	requireReads(t, dripped, train.Reply)

	const calls = 200
	requireReads(t, s.send(bytes.Repeat(train.Call, calls)), bytes.Repeat(train.Reply, calls))
}

func TestMatricesSurviveChunkBoundaries(t *testing.T) {
	c := serve(t, wire.ServerConfig{}).dial()
	for _, shape := range [][2]int{{1, 1}, {21, 26}, {1, 1020}, {1, 1021}, {3000, 1}, {97, 211}} {
		sent := matrix(shape[0], shape[1])
		got, err := c.Train(t.Context(), sent, strings.Repeat("x", 9*shape[0]), 0, 0)
		require.NoError(t, err)
		require.True(t, sent.Equals(got), "%v", shape)
	}
}

func TestAnUnknownMethodLeavesTheConnectionUsable(t *testing.T) {
	s := serve(t, wire.ServerConfig{})
	c := s.dial()
	_, err := c.Call(t.Context(), "describe", matrix(2, 2), new(weights))
	requireException(t, err, thrift.UNKNOWN_METHOD, "Unknown function describe")
	c.mustPing(t)
	require.Contains(t, s.log.String(), "method=describe")
}

func TestAHandlersErrorOrPanicLeavesTheConnectionUsable(t *testing.T) {
	s := serve(t, wire.ServerConfig{})
	c := s.dial()
	requireException(t, <-c.begin(t.Context(), matrix(1, 1), "fail"), thrift.INTERNAL_ERROR, "told to fail")

	err := <-c.begin(t.Context(), matrix(1, 1), "panic")
	requireException(t, err, thrift.INTERNAL_ERROR, "see the server's log")
	require.NotContains(t, err.Error(), "secret")
	require.Contains(t, s.log.String(), "a secret")
	require.False(t, c.Broken())
	c.mustPing(t)
}

func TestMissingAndMistypedArgumentsGetTheIDLAdvice(t *testing.T) {
	train := gaggletest.RawCall("train")
	nameAndEta := gaggletest.Raw{}.Field(thrift.STRING, 2).Text("f").Field(thrift.DOUBLE, 3).Double(1)
	rest := nameAndEta.Field(thrift.I32, 4).I32(1).Stop()
	v := train.Field(thrift.STRUCT, 1).Field(thrift.LIST, 1)
	ping := gaggletest.Exchanges(t, "compute")[0]
	for cause, call := range map[string]gaggletest.Raw{
		"field W is not set":      train.Bytes(rest...),
		"field Epochs is not set": train.Field(thrift.STRUCT, 1).Stop().Bytes(nameAndEta...).Field(thrift.I64, 4).I32(0).I32(15).Stop(),
		"I64 in place of DOUBLE":  v.List(thrift.LIST, 1).List(thrift.I64, 1).Double(1).Stop().Bytes(rest...),
		// Generated code would read these five bytes as the start of a huge row.
		"BYTE in place of LIST": v.List(thrift.BYTE, 5).List(thrift.DOUBLE, 1<<30).Stop().Bytes(rest...),
	} {
		t.Run(cause, func(t *testing.T) {
			s := serve(t, wire.ServerConfig{})
			socket := s.send(call.Bytes(ping.Call...))
			require.NoError(t, socket.(*net.TCPConn).CloseWrite())
			said := untilClosed(t, socket)
			for _, text := range []string{said, s.log.String()} {
				require.Contains(t, text, cause)
				require.Contains(t, text, "make gen")
			}
			require.True(t, strings.HasSuffix(said, string(ping.Reply)), "the next call is answered")
		})
	}
}

func TestBadMessagesAreRefusedWithALoggedCause(t *testing.T) {
	for _, bad := range gaggletest.BadMessages() {
		t.Run(bad.Name, func(t *testing.T) {
			// No time-out can be what ends the connection.
			s := serve(t, wire.ServerConfig{Limits: wire.Limits{MessageTimeout: time.Hour}})
			untilClosed(t, s.send(bad.Bytes))
			require.Contains(t, s.log.String(), bad.Cause)
			s.dial().mustPing(t)
		})
	}
}

func TestTheWholeMessageCountsAgainstTheLimit(t *testing.T) {
	s := serve(t, wire.ServerConfig{Limits: wire.Limits{MessageBytes: 100 << 10}})
	require.NoError(t, <-s.dial().begin(t.Context(), matrix(100, 100), ""))

	// Each row is small, and the caller is still writing when it is refused.
	c := s.dial()
	requireException(t, <-c.begin(t.Context(), matrix(1000, 100), ""), thrift.PROTOCOL_ERROR, "--max-message-size")
	require.True(t, c.Broken())

	// These rows are 20 kB on the wire and six times that in memory.
	requireException(t, <-s.dial().begin(t.Context(), &weights{V: make([][]float64, 4000)}, ""), thrift.PROTOCOL_ERROR, "--max-message-size")
}

func TestOnlyAStallInsideAMessageTimesOut(t *testing.T) {
	s := serve(t, wire.ServerConfig{Limits: wire.Limits{MessageTimeout: 500 * time.Millisecond}})
	silent, between, working := s.dial(), s.dial(), s.dial()
	require.NoError(t, <-between.begin(t.Context(), matrix(30, 30), ""))
	ended := working.begin(t.Context(), matrix(30, 30), "hold")
	<-s.started

	half := s.send(gaggletest.RawCall("train").Field(thrift.STRING, 2).I32(1000))
	require.Contains(t, untilClosed(t, half), "stalled for 500ms")
	require.Contains(t, s.log.String(), "stalled for 500ms")

	close(s.proceed)
	require.NoError(t, <-ended)
	for _, c := range []client{silent, between, working} {
		c.mustPing(t)
	}
}

func TestATrickleIsAStall(t *testing.T) {
	s := serve(t, wire.ServerConfig{Limits: wire.Limits{MessageTimeout: 200 * time.Millisecond}})
	socket := s.send(gaggletest.RawCall("train").Field(thrift.STRING, 2).I32(1 << 20))
	require.Eventually(t, func() bool {
		_, _ = socket.Write([]byte{0}) // It fails once the server has hung up.
		return strings.Contains(s.log.String(), "stalled")
	}, gaggletest.Patience, 10*time.Millisecond)
}

func TestLeavingIsLoggedOnlyInsideAMessage(t *testing.T) {
	s := serve(t, wire.ServerConfig{Bind: "127.0.0.1"})
	require.NoError(t, s.send(nil).Close())
	c := s.dial()
	c.mustPing(t)
	require.NoError(t, c.Close())

	require.NoError(t, s.send(gaggletest.RawCall("ping")).Close())
	s.log.Await(t, "ended in the middle of a message")
	s.stop()
	require.NoError(t, s.wait())
	require.Equal(t, 1, strings.Count(s.log.String(), "WARN"), s.log.String())
}

func TestAVanishedCallerCancelsItsHandler(t *testing.T) {
	for name, dialer := range map[string]wire.Dialer{"plain": {}, "tls": cluster(t)} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, wire.ServerConfig{TLS: dialer.TLS})
			c := dial(t, dialer, s.address())

			// A call long enough to be watched leaves the connection as it was.
			ended := c.begin(t.Context(), matrix(1, 1), "hold")
			<-s.started
			time.AfterFunc(250*time.Millisecond, func() { s.proceed <- struct{}{} })
			require.NoError(t, <-ended)

			ended = c.begin(t.Context(), matrix(1, 1), "hold")
			<-s.started
			require.NoError(t, c.Close())
			<-s.cancelled
			require.Error(t, <-ended)
		})
	}
}

func TestACallSentDuringAnotherIsKept(t *testing.T) {
	s := serve(t, wire.ServerConfig{})
	ping := gaggletest.Exchanges(t, "compute")[0]
	socket := s.send(gaggletest.RawCall("train").Field(thrift.STRUCT, 1).Stop().Field(thrift.STRING, 2).Text("hold").
		Field(thrift.DOUBLE, 3).Double(0).Field(thrift.I32, 4).I32(0).Stop())
	<-s.started
	const pings = 1000 // more than the watcher will hold
	_, err := socket.Write(bytes.Repeat(ping.Call, pings))
	require.NoError(t, err)
	require.NoError(t, socket.(*net.TCPConn).CloseWrite())
	time.AfterFunc(250*time.Millisecond, func() { close(s.proceed) })
	require.Equal(t, pings, strings.Count(untilClosed(t, socket), string(ping.Reply)))
}

func TestStoppingClosesTheListenerThenFinishesCalls(t *testing.T) {
	s := serve(t, wire.ServerConfig{})
	idle := s.send(gaggletest.RawCall("ping").Stop())
	requireReads(t, idle, gaggletest.Exchanges(t, "compute")[0].Reply)
	ended := s.dial().begin(t.Context(), matrix(1, 1), "hold")
	<-s.started

	s.stop()
	require.Empty(t, untilClosed(t, idle))
	// The port is free while the old server still works.
	successor := serve(t, wire.ServerConfig{Port: s.Port()})
	successor.dial().mustPing(t)

	close(s.proceed)
	require.NoError(t, <-ended)
	require.NoError(t, s.wait())
}

func TestAPortInUseIsNamed(t *testing.T) {
	s := serve(t, wire.ServerConfig{})
	_, err := wire.Listen(wire.ServerConfig{Port: s.Port()})
	require.ErrorContains(t, err, "port "+strconv.Itoa(s.Port())+" is already in use")
}

func TestItListensOnIPv6Too(t *testing.T) {
	probe, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		t.Skip("this machine has no IPv6 loopback")
	}
	require.NoError(t, probe.Close())
	s := serve(t, wire.ServerConfig{})
	dial(t, wire.Dialer{}, net.JoinHostPort("::1", strconv.Itoa(s.Port()))).mustPing(t)
}

func BenchmarkStandardWeightsThereAndBack(b *testing.B) {
	c := serve(b, wire.ServerConfig{}).dial()
	w := &weights{V: matrix(21, 26).V, W: matrix(17, 20).V}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := c.Train(b.Context(), w, "", 0, 0); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkPing(b *testing.B) {
	c := serve(b, wire.ServerConfig{}).dial()
	b.ReportAllocs()
	for b.Loop() {
		if _, err := c.Ping(b.Context()); err != nil {
			b.Fatal(err)
		}
	}
}
