package compute_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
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

func TestRepliesMatchPythonsByteForByte(t *testing.T) {
	socket, err := net.Dial("tcp", start(t, compute.Config{}).address)
	require.NoError(t, err)
	defer socket.Close()
	for _, exchange := range gaggletest.Exchanges(t, "compute") {
		_, err := socket.Write(exchange.Call)
		require.NoError(t, err)
		reply := make([]byte, len(exchange.Reply))
		_, err = io.ReadFull(socket, reply)
		require.NoError(t, err)
		require.Equal(t, exchange.Reply, reply, exchange.Method)
	}
}

func TestTheReferenceTasksInBothFieldOrders(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(gaggletest.Root(), "testdata", "vectors", "tasks.json"))
	require.NoError(t, err)
	var tasks []struct {
		Name               string
		Rows, V, W, DV, DW [][]float64
		Eta                float64
		Epochs             int32
	}
	require.NoError(t, json.Unmarshal(text, &tasks))
	require.NotEmpty(t, tasks)

	for order, arrange := range map[wire.FieldOrder]func(*weights) *weights{
		wire.OrderVW: func(w *weights) *weights { return w },
		wire.OrderWV: swapped,
	} {
		c := start(t, compute.Config{Order: order}).dial()
		for _, task := range tasks {
			rows := strings.NewReplacer("] [", "\n", " ", ",", "[", "", "]", "").Replace(fmt.Sprint(task.Rows))
			reply, err := c.Train(t.Context(), arrange(&weights{V: task.V, W: task.W}), writeFile(t, rows), task.Eta, task.Epochs)
			require.NoError(t, err, task.Name)
			require.True(t, reply.Success, task.Name)
			reply = arrange(reply)
			require.Equal(t, [2]int{len(task.DV), len(task.DW)}, [2]int{len(reply.V), len(reply.W)}, task.Name)
			require.InDeltaSlice(t, slices.Concat(task.DV...), slices.Concat(reply.V...), 1e-9, task.Name)
			require.InDeltaSlice(t, slices.Concat(task.DW...), slices.Concat(reply.W...), 1e-9, task.Name)
		}
	}
}

func TestShapesDecideTheOrderUnlessBothFit(t *testing.T) {
	path := writeFile(t, twoFeatures)
	vw, wv := start(t, compute.Config{}), start(t, compute.Config{Order: wire.OrderWV})
	for _, shape := range [][2]int{{3, 2}, {2, 3}, {1, 1}, {3, 3}} {
		w := initial(2, shape[0], shape[1])
		want := vw.dial().train(w, path)
		require.Equal(t, want, swapped(vw.dial().train(swapped(w), path)))
		require.Equal(t, want, wv.dial().train(w, path))
	}
	require.NotContains(t, vw.log.String(), "--field-order")

	square := initial(2, 2, 2)
	want := vw.dial().train(square, path)
	require.Equal(t, want, swapped(wv.dial().train(swapped(square), path)))
	require.NotEqual(t, want, swapped(vw.dial().train(swapped(square), path)))
	require.Equal(t, 1, strings.Count(vw.log.String(), "--field-order"))
}

func TestAnUnusableFileEchoesTheWeights(t *testing.T) {
	n := start(t, compute.Config{})
	c, sent := n.dial(), initial(2, 3, 2)
	for _, path := range []string{
		"", "missing.txt", "nul\x00.txt", t.TempDir(), os.DevNull, writeFile(t, ""), writeFile(t, "1,2,0\n1,hunter2,0\n"),
	} {
		before := len(n.log.String())
		require.Equal(t, sent, c.train(&weights{V: sent.V, W: sent.W, Success: true}, path), path)
		require.Contains(t, n.log.String()[before:], "cannot train on a file", path)
	}
	require.Contains(t, n.log.String(), "line 2")
}

func TestWrongShapesAreExceptions(t *testing.T) {
	n := start(t, compute.Config{Wire: wire.ServerConfig{Limits: wire.Limits{Weights: 6400}}})
	c, path, good := n.dial(), writeFile(t, twoFeatures), initial(2, 3, 2)
	for cause, w := range map[string]*weights{
		"field 1 of the weights: the matrix is empty":  {V: make([][]float64, 4), W: good.W},
		"field 2 of the weights: the matrix is empty":  {V: good.V[:1], W: make([][]float64, 3)},
		"field 2 of the weights: the matrix is ragged": {V: good.V, W: [][]float64{{1, 2, 3}, {1, 2}, {1, 2, 3}}},
		"4x2 and 6x3 do not fit":                       initial(5, 3, 2),
		"2x2 and 3x3 do not fit":                       {V: good.V[2:], W: good.W},
		"the limit is 6400":                            initial(2, 90, 90),
		"a layer has 1025 units":                       initial(2, 1, 1025),
	} {
		_, err := c.Train(t.Context(), w, path, 0.01, 1)
		exception, ok := errors.AsType[thrift.TApplicationException](err)
		require.True(t, ok, cause)
		require.EqualValues(t, thrift.INTERNAL_ERROR, exception.TypeId())
		require.ErrorContains(t, err, cause)
		require.Contains(t, n.log.String(), cause)
		require.True(t, c.train(good, path).Success)
	}
}

func TestNoEpochsChangeNothing(t *testing.T) {
	c := start(t, compute.Config{}).dial()
	for _, epochs := range []int32{0, math.MinInt32} {
		reply, err := c.Train(t.Context(), initial(2, 3, 2), writeFile(t, twoFeatures), 0.01, epochs)
		require.NoError(t, err)
		require.True(t, reply.Success)
		require.Equal(t, make([]float64, 4*2+3*3), slices.Concat(slices.Concat(reply.V...), slices.Concat(reply.W...)))
	}
}

func TestARewrittenFileIsReadAgain(t *testing.T) {
	c, w := start(t, compute.Config{CacheBytes: 1 << 20}).dial(), initial(2, 3, 2)
	texts := []string{twoFeatures, "9,2,1\n3,5,0\n"}
	wants := []*weights{c.train(w, writeFile(t, texts[0])), c.train(w, writeFile(t, texts[1]))}
	require.NotEqual(t, wants[0], wants[1])

	path, longAgo := writeFile(t, ""), time.Now().Add(-time.Hour)
	for i := range 20 {
		require.NoError(t, os.WriteFile(path, []byte(texts[i%2]), 0o644))
		if i >= 10 && runtime.GOOS != "windows" {
			require.NoError(t, os.Chtimes(path, longAgo, longAgo))
		}
		require.Equal(t, wants[i%2], c.train(w, path))
	}
	require.NoError(t, os.Remove(path))
	require.False(t, c.train(w, path).Success)
}

func TestRootHoldsCallersIn(t *testing.T) {
	inside, outside := writeFile(t, twoFeatures), writeFile(t, twoFeatures)
	dir := filepath.Dir(inside)
	require.NoError(t, os.Symlink(outside, filepath.Join(dir, "link")))
	root, err := os.OpenRoot(dir)
	require.NoError(t, err)
	defer root.Close()
	dotDot, err := filepath.Rel(dir, outside)
	require.NoError(t, err)

	c, w := start(t, compute.Config{Files: dataset.Reader{Root: root}}).dial(), initial(2, 3, 2)
	require.True(t, c.train(w, inside).Success)
	for _, path := range []string{outside, dir + "/link", dir + "/" + dotDot} {
		require.False(t, c.train(w, path).Success, path)
	}
}

func TestOffersAreRefusedAtTheLoadsRate(t *testing.T) {
	const offers = 1000
	for load, slack := range map[float64]float64{0: 0, 0.2: 80, 1: 0} {
		c, refusals := start(t, compute.Config{Load: load}).dial(), 0
		for range offers {
			accepted, err := c.ReceiveTask(t.Context())
			require.NoError(t, err)
			if !accepted {
				refusals++
			}
		}
		require.InDelta(t, load*offers, refusals, slack)
	}
}

// briefly bounds a call that must not end by itself.
func briefly(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}

func TestOnlyTheRefusedConnectionIsLaden(t *testing.T) {
	n, path := start(t, compute.Config{Load: 1, LoadDelay: time.Hour}), writeFile(t, twoFeatures)
	laden := n.dial()
	laden.mustBeRefused()
	require.True(t, n.dial().train(initial(2, 3, 2), path).Success)
	_, err := laden.Train(briefly(t), initial(2, 3, 2), path, 0.01, 1)
	require.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestAVanishedCallerFreesItsThread(t *testing.T) {
	n := start(t, compute.Config{Workers: ml.NewWorkers(1)})
	c := n.dial()
	hash := c.put(mlp.NewBlock(2, []float32{1, 2, 2, 1}, []int32{0, 1}), 100)
	endless := mlp.NewLearner(mlp.Recipe{Hidden: []int{256}, Epochs: math.MaxInt32}, 2, 2).Task(ml.Position{Steps: 1})
	_, err := c.TrainBlock(briefly(t), hash, encode(t, endless), 0)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.True(t, n.dial().train(initial(2, 3, 2), writeFile(t, twoFeatures)).Success)
}

func TestShutDownAnswersAndStops(t *testing.T) {
	n := start(t, compute.Config{Token: "secret"})
	require.NoError(t, n.dial().ShutDown(t.Context(), ""))
	require.NoError(t, n.wait())
}

func TestDescribe(t *testing.T) {
	said, err := start(t, compute.Config{Workers: ml.NewWorkers(3), Load: 0.25}).dial().Describe(t.Context())
	require.NoError(t, err)
	require.NotEmpty(t, said.Version)
	require.Equal(t, ml.Kernel(), said.Kernel)
	require.EqualValues(t, 3, said.Threads)
	require.Equal(t, 0.25, said.GetLoad())
	require.Equal(t, "vw", said.GetFieldOrder())
}
