package remote_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"log/slog"
	"strconv"
	"sync"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/gen-go/gaggle"
	"github.com/gaggle/gaggle/internal/cluster/nodefile"
	"github.com/gaggle/gaggle/internal/cluster/remote"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
	"github.com/gaggle/gaggle/ml/mlp"
)

// A goFake answers the Go-only calls from a script, and records them.
type goFake struct {
	gaggle.GoCompute
	entry nodefile.Entry

	load    float64
	replies []*gaggle.TaskReply // the last one repeats
	refusal error

	mu     sync.Mutex
	calls  []string
	pieces bytes.Buffer
}

func startGoFake(t *testing.T, fake *goFake) *goFake {
	server, err := wire.Listen(wire.ServerConfig{Bind: "127.0.0.1", Log: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	fake.entry = loopback(t, strconv.Itoa(server.Port()))
	served := make(chan error)
	go func() {
		served <- server.Serve(t.Context(), func(wire.Peer) thrift.TProcessor { return gaggle.NewGoComputeProcessor(fake) })
	}()
	t.Cleanup(func() { require.NoError(t, <-served) })
	return fake
}

func (f *goFake) note(call string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls = append(f.calls, call)
}

func (f *goFake) seen() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.calls
}

func (f *goFake) Describe(context.Context) (*gaggle.Description, error) {
	f.note("describe")
	return &gaggle.Description{Version: "v1", Kernel: "go", Threads: -3, Load: &f.load}, nil
}

func (f *goFake) Ping(context.Context) (bool, error) { return true, nil }

func (f *goFake) ReceiveTask(context.Context) (bool, error) {
	f.note("ask")
	return true, nil
}

func (f *goFake) TrainBlock(context.Context, []byte, []byte, int32) (*gaggle.TaskReply, error) {
	f.note("train")
	f.mu.Lock()
	defer f.mu.Unlock()
	reply := f.replies[0]
	if len(f.replies) > 1 {
		f.replies = f.replies[1:]
	}
	return reply, nil
}

func (f *goFake) PutBlock(_ context.Context, _ []byte, _, offset int64, piece []byte) error {
	f.note("put " + strconv.FormatInt(offset, 10))
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pieces.Write(piece)
	return f.refusal
}

func trained(t *testing.T, j *job) *gaggle.TaskReply {
	delta, err := j.want.AppendBinary(nil)
	require.NoError(t, err)
	return &gaggle.TaskReply{Outcome: gaggle.Outcome_TRAINED, Delta: delta}
}

func missing() *gaggle.TaskReply { return &gaggle.TaskReply{Outcome: gaggle.Outcome_MISSING_BLOCK} }

func mlpJob(t testing.TB, rows, features int) *job {
	x, labels := make([]float32, rows*features), make([]int32, rows)
	for i := range x {
		x[i] = float32(i%17)/8 - 1
		labels[i/features] = int32(i % 3)
	}
	recipe := mlp.Recipe{Hidden: []int{4}, Epochs: 1, Seed: 1}.WithDefaults(features, 3, []int{rows})
	task := mlp.NewLearner(recipe, features, 3).Task(ml.Position{Steps: 1})
	return jobOf(t, task, dataset.Shard{Name: "part 1", Block: mlp.NewBlock(features, x, labels)})
}

func TestWarmTaskIsOneRoundTripWithoutLoad(t *testing.T) {
	j := newJob(t, 4, 3, 5)
	for load, want := range map[float64][]string{
		0:   {"describe", "train", "put 0", "train", "train"},
		0.2: {"describe", "ask", "train", "put 0", "train", "ask", "train"},
	} {
		fake := startGoFake(t, &goFake{load: load, replies: []*gaggle.TaskReply{missing(), trained(t, j)}})
		node := connect(t, fake.entry, remote.Config{})
		require.Equal(t, remote.Info{Go: true, Families: "classic mlp", Version: "v1", Kernel: "go", Slots: 1, Order: wire.OrderVW}, probe(t, node))
		j.requireRight(t, node)
		j.requireRight(t, node)
		require.Equal(t, want, fake.seen())
	}
}

func TestLargeBlockTravelsInPieces(t *testing.T) {
	j := mlpJob(t, 600, 1000)
	fake := startGoFake(t, &goFake{replies: []*gaggle.TaskReply{missing(), trained(t, j)}})
	j.requireRight(t, connect(t, fake.entry, remote.Config{}))
	require.Equal(t, []string{"describe", "train", "put 0", "put 1048576", "put 2097152", "train"}, fake.seen())
	require.EqualValues(t, sha256.Sum256(fake.pieces.Bytes()), j.shard.Hash())
}

func TestHealthyGoNodeThatCannotDoAShardKeepsItsConnection(t *testing.T) {
	j := newJob(t, 4, 3, 5)
	for cause, fake := range map[string]*goFake{
		"too many weights": {replies: []*gaggle.TaskReply{{Outcome: gaggle.Outcome_REJECTED, Cause: new("too many weights")}}},
		"too large":        {replies: []*gaggle.TaskReply{missing()}, refusal: &gaggle.Refused{Cause: "too large"}},
		"larger cache":     {replies: []*gaggle.TaskReply{missing()}},
	} {
		node := connect(t, startGoFake(t, fake).entry, remote.Config{})
		_, err := j.run(t, node)
		requireShardError(t, err, cause)
		probe(t, node)
		require.NotContains(t, fake.seen()[1:], "describe")
	}
}

func TestBadGoAnswersAreTheNodesFailure(t *testing.T) {
	j := newJob(t, 4, 3, 5)
	for _, reply := range []*gaggle.TaskReply{
		nil,
		{Outcome: 9},
		{Outcome: gaggle.Outcome_TRAINED},
		{Outcome: gaggle.Outcome_TRAINED, Delta: make([]byte, 8*len(j.want.F64)+8)},
	} {
		fake := startGoFake(t, &goFake{load: 0.5, replies: []*gaggle.TaskReply{reply}})
		_, err := j.run(t, connect(t, fake.entry, remote.Config{}))
		requireNodeFailure(t, err)
	}
}

func TestUnfit(t *testing.T) {
	python, goNode := remote.Info{Slots: 1}, remote.Info{Go: true, Families: "classic mlp"}
	classicTask, network := remote.NewTask(family.NewDeltaTask(&classic.Task{})), mlpJob(t, 4, 2)
	rows := classic.NewBlockBuilder(1).Block()
	for _, c := range []struct {
		node remote.Info
		task *remote.Task
		part dataset.Shard
		why  string
	}{
		{python, classicTask, dataset.Shard{Path: "d/train1", Block: rows}, ""},
		{python, classicTask, dataset.Shard{Path: "d/train1"}, ""},
		{python, classicTask, dataset.Shard{Path: "d/train1", Block: rows, NotPlain: "line 3 is blank"}, "line 3 is blank"},
		{python, classicTask, dataset.Shard{Block: rows}, "not a file"},
		{python, network.task, network.shard.Shard, "only the classic model"},
		{goNode, classicTask, dataset.Shard{Block: rows, NotPlain: "line 3 is blank"}, ""},
		{goNode, classicTask, dataset.Shard{Path: "d/train1"}, ""},
		{goNode, network.task, network.shard.Shard, ""},
		{remote.Info{Go: true, Families: "classic"}, network.task, network.shard.Shard, "does not know the mlp model"},
	} {
		why := remote.Unfit(c.node, c.task, remote.NewShard(c.part, 0))
		require.Contains(t, why, c.why)
		require.Equal(t, c.why == "", why == "", why)
	}
}
