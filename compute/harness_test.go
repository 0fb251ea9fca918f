package compute_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/gaggle/gaggle/compute"
	"github.com/gaggle/gaggle/gen-go/coordinator_node"
	"github.com/gaggle/gaggle/gen-go/gaggle"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/cluster/work"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
)

func TestMain(m *testing.M) {
	// The fuzzing engine listens for Ctrl-C on a goroutine that never ends.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("os/signal.NotifyContext.func1"))
}

type weights = coordinator_node.Weights

// A node runs inside the test.
type node struct {
	t       testing.TB
	port    int
	address string
	log     gaggletest.ServerLog
	stop    func()
	wait    func() error
}

func start(t testing.TB, config compute.Config) *node {
	t.Helper()
	n := &node{t: t}
	config.Wire.Log = n.log.Logger()
	listening, err := compute.Listen(config)
	require.NoError(t, err)
	n.port, n.address = listening.Port(), "127.0.0.1:"+strconv.Itoa(listening.Port())

	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- listening.Serve(ctx) }()
	n.stop, n.wait = stop, sync.OnceValue(func() error { return <-served })
	t.Cleanup(func() {
		stop()
		require.NoError(t, n.wait())
		require.NotContains(t, n.log.String(), "panicked")
	})
	return n
}

type client struct {
	*gaggle.GoComputeClient
	*wire.Conn
	t testing.TB
}

func (n *node) dial() client { return dial(n.t, n.address) }

func dial(t testing.TB, address string) client {
	t.Helper()
	conn, err := wire.Dialer{}.Dial(context.Background(), address, false)
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	return client{gaggle.NewGoComputeClient(conn), conn, t}
}

func (c client) mustPing() {
	c.t.Helper()
	alive, err := c.Ping(c.t.Context())
	require.NoError(c.t, err)
	require.True(c.t, alive)
}

func (c client) mustBeRefused() {
	c.t.Helper()
	accepted, err := c.ReceiveTask(c.t.Context())
	require.NoError(c.t, err)
	require.False(c.t, accepted)
}

func (c client) train(w *weights, path string) *weights {
	c.t.Helper()
	reply, err := c.Train(c.t.Context(), w, path, 0.01, 2)
	require.NoError(c.t, err)
	return reply
}

func (c client) put(block ml.Block, pieceSize int) []byte {
	c.t.Helper()
	hash, form := formOf(c.t, block)
	for offset := 0; offset < len(form); offset += pieceSize {
		piece := form[offset:min(len(form), offset+pieceSize)]
		require.NoError(c.t, c.PutBlock(c.t.Context(), hash, int64(len(form)), int64(offset), piece))
	}
	return hash
}

func (c client) trainBlock(hash []byte, task ml.Task, shard int32) *gaggle.TaskReply {
	c.t.Helper()
	reply, err := c.TrainBlock(c.t.Context(), hash, encode(c.t, task), shard)
	require.NoError(c.t, err)
	return reply
}

func encode(t testing.TB, task ml.Task) []byte {
	t.Helper()
	encoded, err := work.EncodeTask(family.NewDeltaTask(task))
	require.NoError(t, err)
	return encoded
}

func formOf(t testing.TB, block ml.Block) (hash, form []byte) {
	t.Helper()
	var b bytes.Buffer
	_, err := work.WriteBlock(&b, block)
	require.NoError(t, err)
	digest, _ := work.Digest(block)
	return digest[:], b.Bytes()
}

func initial(features, hidden, classes int) *weights {
	w := classic.InitialWeights(features, hidden, classes)
	return &weights{V: wire.Rows(w.V, classes), W: wire.Rows(w.W, hidden)}
}

func swapped(w *weights) *weights { return &weights{V: w.W, W: w.V, Success: w.Success} }

// twoFeatures is a shard's text.
const twoFeatures = "1,2,0\n3,1,1\n"

func writeFile(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "train.txt")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

// shardOf makes rows of two features that differ with the seed.
func shardOf(rows, seed int) *classic.Block {
	builder := classic.NewBlockBuilder(2)
	for i := range rows {
		builder.Append([]float64{float64(i%7) + 0.1, float64(seed) + 0.1}, i%2)
	}
	return builder.Block()
}

func smallTask() *classic.Task {
	return &classic.Task{Weights: classic.InitialWeights(2, 3, 2), Eta: 0.001, Epochs: 2}
}
