package wire_test

import (
	"net"
	"strings"
	"testing"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

func TestAtTheCapTheLongestIdleConnectionGoes(t *testing.T) {
	s := serve(t, wire.ServerConfig{Limits: wire.Limits{Connections: 3}})
	ended := s.dial().begin(t.Context(), matrix(1, 1), "hold")
	<-s.started
	older, newer := s.send(nil), s.dial()
	newer.mustPing(t)
	require.NotContains(t, s.log.String(), "closed a connection")

	s.dial().mustPing(t)
	s.log.Await(t, "it was idle")
	require.Empty(t, untilClosed(t, older))
	newer.mustPing(t)
	close(s.proceed)
	require.NoError(t, <-ended)
}

func TestSilentConnectionsDoNotPushOutACoordinator(t *testing.T) {
	s := serve(t, wire.ServerConfig{Limits: wire.Limits{Connections: 8}})
	coordinator := s.dial()
	coordinator.mustPing(t)
	for range 50 {
		s.send(nil)
	}
	s.dial().mustPing(t)
	coordinator.mustPing(t)
}

func TestRunningCallsAreNeverEvicted(t *testing.T) {
	s := serve(t, wire.ServerConfig{Limits: wire.Limits{Connections: 1}})
	ended := s.dial().begin(t.Context(), matrix(1, 1), "hold")
	<-s.started
	require.Empty(t, untilClosed(t, s.send(nil)))
	require.Contains(t, s.log.String(), "every connection has a call running")
	close(s.proceed)
	require.NoError(t, <-ended)
}

func tightMemory(timeout time.Duration) wire.ServerConfig {
	return wire.ServerConfig{Limits: wire.Limits{BufferBytes: 64 << 10, MessageTimeout: timeout}}
}

func TestLargeMessagesTakeTurnsInLittleMemory(t *testing.T) {
	s := serve(t, tightMemory(time.Hour))
	var calls []<-chan error
	for range 12 {
		calls = append(calls, s.dial().begin(t.Context(), matrix(100, 200), ""))
	}
	for _, ended := range calls {
		require.NoError(t, <-ended)
	}
}

func TestAStalledMessageGivesWayToAWaitingOne(t *testing.T) {
	s := serve(t, tightMemory(time.Hour))
	s.send(gaggletest.RawCall("train").Field(thrift.STRING, 2).I32(1 << 20).Bytes(make([]byte, 100<<10)...))
	c := s.dial()
	// The first calls may be over before the stalled one has all been read.
	for !strings.Contains(s.log.String(), "while others waited for memory") {
		require.NoError(t, <-c.begin(t.Context(), matrix(100, 200), ""))
	}
}

func TestAWaitForMemoryEndsAndHoldsUpNoSmallCall(t *testing.T) {
	s := serve(t, tightMemory(time.Second))
	holder := s.dial().begin(t.Context(), matrix(100, 200), "hold")
	<-s.started
	waiter := s.dial().begin(t.Context(), matrix(100, 200), "")
	require.NoError(t, <-s.dial().begin(t.Context(), matrix(21, 26), ""))
	requireException(t, <-waiter, thrift.PROTOCOL_ERROR, "--buffer-size")
	close(s.proceed)
	require.NoError(t, <-holder)
}

func TestBeginWorkLetsOtherLargeMessagesIn(t *testing.T) {
	s := serve(t, tightMemory(time.Hour))
	var calls []<-chan error
	for range 3 {
		calls = append(calls, s.dial().begin(t.Context(), matrix(100, 200), "work"))
		<-s.started
	}
	close(s.proceed)
	for _, ended := range calls {
		require.NoError(t, <-ended)
	}
}

func TestAnUnreadReplyEndsItsConnection(t *testing.T) {
	s := serve(t, wire.ServerConfig{Limits: wire.Limits{MessageTimeout: time.Second}})
	const values = 100_000
	call := gaggletest.RawCall("train").Field(thrift.STRUCT, 1).Field(thrift.LIST, 1).List(thrift.LIST, 1).List(thrift.DOUBLE, values).
		Bytes(make([]byte, 8*values)...).Stop().Field(thrift.STRING, 2).Text("").Field(thrift.DOUBLE, 3).Double(0).Field(thrift.I32, 4).I32(0).Stop()
	socket := s.send(nil)
	require.NoError(t, socket.(*net.TCPConn).SetReadBuffer(4096))
	for {
		if _, err := socket.Write(call); err != nil {
			break
		}
	}
	s.log.Await(t, "left its reply unread")
}

func TestAFloodOfWarningsIsThinnedOut(t *testing.T) {
	var log gaggletest.ServerLog
	warnings := wire.NewWarnings(log.Logger())
	for range 100_000 {
		warnings.Warn("flood")
	}
	require.InDelta(t, 250, strings.Count(log.String(), "flood"), 50)
	require.Eventually(t, func() bool {
		warnings.Warn("later")
		return strings.Contains(log.String(), "warnings_left_out=")
	}, gaggletest.Patience, 50*time.Millisecond)
}
