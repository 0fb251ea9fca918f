package compute_test

import (
	"bytes"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/compute"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/mlp"
)

// FuzzServer sends any bytes to a node, which must hang up when they end, not
// panic, and still answer the next caller.
func FuzzServer(f *testing.F) {
	for _, exchange := range gaggletest.Exchanges(f, "compute") {
		f.Add(exchange.Call)
	}
	for _, bad := range gaggletest.BadMessages() {
		f.Add([]byte(bad.Bytes))
	}
	f.Add([]byte(gaggletest.RawCall("describe").Stop()))
	f.Add(putAndTrain(f, shardOf(2, 1), smallTask()))
	f.Add(putAndTrain(f, mlp.NewBlock(2, []float32{1, 2}, []int32{1}), mlpTask()))

	// The reference call names missing.txt, and fits this shard. No other file is in reach.
	dir := f.TempDir()
	require.NoError(f, os.WriteFile(dir+"/missing.txt", []byte(twoFeatures), 0o644))
	root, err := os.OpenRoot(dir)
	require.NoError(f, err)
	f.Cleanup(func() { root.Close() })

	// A node for each input would run the machine out of ports.
	n := start(f, compute.Config{Wire: wire.ServerConfig{Bind: "127.0.0.1"}, Files: dataset.Reader{Root: root}, CacheBytes: 1 << 20})
	bystander := n.dial()

	f.Fuzz(func(t *testing.T, sent []byte) {
		if bytes.Contains(sent, []byte("shut_down")) {
			t.Skip("the node would obey")
		}
		t.Chdir(dir)
		socket, err := net.Dial("tcp", n.address)
		require.NoError(t, err)
		defer socket.Close()
		require.NoError(t, socket.SetDeadline(time.Now().Add(time.Minute)))
		// The node may hang up at any byte.
		go func() {
			_, _ = socket.Write(sent)
			_ = socket.(*net.TCPConn).CloseWrite()
		}()
		said, err := io.ReadAll(socket)
		require.NotErrorIs(t, err, os.ErrDeadlineExceeded)
		require.NotContains(t, string(said), "see the server's log", "a call panicked")
		_, err = bystander.Ping(t.Context())
		require.NoError(t, err)
	})
}

func putAndTrain(t testing.TB, block ml.Block, task ml.Task) []byte {
	hash, form := formOf(t, block)
	put := gaggletest.RawCall("put_block").Field(thrift.STRING, 1).Text(string(hash)).
		Field(thrift.I64, 2).I32(0).I32(int32(len(form))).Field(thrift.I64, 3).I32(0).I32(0).
		Field(thrift.STRING, 4).Text(string(form)).Stop()
	train := gaggletest.RawCall("train_block").Field(thrift.STRING, 1).Text(string(hash)).
		Field(thrift.STRING, 2).Text(string(encode(t, task))).Field(thrift.I32, 3).I32(0).Stop()
	return put.Bytes(train...)
}
