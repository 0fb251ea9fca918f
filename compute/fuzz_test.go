package compute_test

import (
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/compute"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/gaggletest"
	"github.com/gaggle/gaggle/internal/wire"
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
	f.Add([]byte(gaggletest.RawCall("shut_down").Field(thrift.STRING, 1).Text("").Stop()))
	f.Add(putAndTrain(f, shardOf(2, 1), smallTask()))
	f.Add(putAndTrain(f, mlp.NewExamples(2, []float32{1, 2}, []int32{1}), mlpTask()))

	// The reference call names missing.txt, and fits this shard. No other file is in reach.
	dir := f.TempDir()
	require.NoError(f, os.WriteFile(dir+"/missing.txt", []byte(twoFeatures), 0o644))
	root, err := os.OpenRoot(dir)
	require.NoError(f, err)
	defer root.Close()

	f.Fuzz(func(t *testing.T, sent []byte) {
		t.Chdir(dir)
		n := start(t, compute.Config{Wire: wire.ServerConfig{Bind: "127.0.0.1"}, Files: dataset.Reader{Root: root}, CacheBytes: 1 << 20})
		socket, err := net.Dial("tcp", n.address)
		require.NoError(t, err)
		defer socket.Close()
		require.NoError(t, socket.SetDeadline(time.Now().Add(time.Minute)))
		// The node may hang up at any byte.
		go func() {
			_, _ = socket.Write(sent)
			_ = socket.(*net.TCPConn).CloseWrite()
		}()
		_, err = io.Copy(io.Discard, socket)
		require.NotErrorIs(t, err, os.ErrDeadlineExceeded)
		if !strings.Contains(n.log.String(), "told to shut down") {
			n.dial().mustPing()
		}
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
