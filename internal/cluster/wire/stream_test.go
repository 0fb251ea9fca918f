package wire_test

import (
	"io"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

func TestASitesConnectionOutlastsTheMessageTimeout(t *testing.T) {
	t.Parallel()
	const timeout, greeting = 50 * time.Millisecond, "still here"
	written := make(chan error, 1)
	server, err := wire.Listen(wire.ServerConfig{Bind: "127.0.0.1", Limits: wire.Limits{MessageTimeout: timeout}, Sites: func(socket net.Conn) {
		<-time.After(2 * timeout) // Any deadline of the reply has then passed.
		_, err := io.WriteString(socket, greeting)
		written <- err
	}})
	require.NoError(t, err)
	var serving sync.WaitGroup
	t.Cleanup(serving.Wait)
	serving.Go(func() { _ = server.Serve(t.Context(), func(wire.Peer) thrift.TProcessor { return nil }) }) // It ends with the test.

	// On a busy machine the reply itself may be too late. A site then dials again.
	var received []byte
	for deadline := time.Now().Add(gaggletest.Patience); len(received) == 0; {
		require.True(t, time.Now().Before(deadline), "the site is never taken")
		socket, err := net.Dial("tcp", server.Addr().String())
		require.NoError(t, err)
		_, err = socket.Write(gaggletest.RawCall(wire.SiteCall).Stop())
		require.NoError(t, err)
		received, _ = io.ReadAll(socket) // A reset gives no bytes.
		socket.Close()
	}
	require.NoError(t, <-written)
	require.Contains(t, string(received), greeting)
}
