package remote_test

import (
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/nodefile"
	"github.com/gaggle/gaggle/internal/cluster/remote"
	"github.com/gaggle/gaggle/internal/dev/nodetest"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A job is one task on one shard file, with the right answer.
type job struct {
	task  *remote.Task
	shard *remote.Shard
	want  ml.Delta
}

func newJob(t testing.TB, d, h, k int) *job {
	t.Helper()
	path := filepath.Join(t.TempDir(), "train1.txt")
	nodetest.WriteShard(t, path, 40, d, k, 1)
	rows, err := dataset.Reader{}.Shard(t.Context(), path)
	require.NoError(t, err)
	task := &classic.Task{Weights: classic.InitialWeights(d, h, k), Eta: 0.01, Epochs: 3}
	return jobOf(t, task, dataset.Shard{Name: "train1.txt", Path: path, Block: rows})
}

func jobOf(t testing.TB, task ml.Task, part dataset.Shard) *job {
	t.Helper()
	j := &job{task: remote.NewTask(family.NewDeltaTask(task)), shard: remote.NewShard(part, 7)}
	require.NoError(t, task.Run(t.Context(), ml.NewWorkers(1), part.Block, 7, &j.want))
	return j
}

// byPath is the same job for a coordinator that cannot read the file.
func (j *job) byPath() *job {
	part := j.shard.Shard
	part.Block = nil
	return &job{task: j.task, shard: remote.NewShard(part, j.shard.Index), want: j.want}
}

// run asks and trains, whatever the answer.
func (j *job) run(t testing.TB, node *remote.Client) (*ml.Delta, error) {
	offer, err := node.Ask(t.Context())
	if err != nil {
		return nil, err
	}
	// A recycled delta may come from any model.
	delta := &ml.Delta{F64: []float64{1, 2, 3}, F32: []float32{4}}
	answer, err := offer.Train(t.Context(), j.task, j.shard, delta)
	delta, _ = answer.(*ml.Delta)
	return delta, err
}

func (j *job) requireRight(t testing.TB, node *remote.Client) {
	t.Helper()
	delta, err := j.run(t, node)
	require.NoError(t, err)
	require.Len(t, delta.F64, len(j.want.F64))
	require.Len(t, delta.F32, len(j.want.F32))
	require.InDeltaSlice(t, j.want.F64, delta.F64, 1e-11)
	require.InDeltaSlice(t, j.want.F32, delta.F32, 0)
}

func connect(t testing.TB, entry nodefile.Entry, config remote.Config) *remote.Client {
	node := remote.New(entry, config)
	t.Cleanup(node.Close)
	return node
}

func loopback(t testing.TB, port string) nodefile.Entry {
	number, err := strconv.Atoi(port)
	require.NoError(t, err)
	return nodefile.Entry{Host: "127.0.0.1", Port: number}
}

func probe(t testing.TB, node *remote.Client) remote.Info {
	t.Helper()
	info, err := node.Probe(t.Context())
	require.NoError(t, err)
	return info
}

func requireShardError(t testing.TB, err error, cause string) {
	t.Helper()
	var shardErr *remote.ShardError
	require.ErrorAs(t, err, &shardErr)
	require.Contains(t, shardErr.Cause, cause)
}

func requireNodeFailure(t testing.TB, err error) {
	t.Helper()
	var shardErr *remote.ShardError
	require.Error(t, err)
	require.NotErrorAs(t, err, &shardErr)
	require.NotErrorIs(t, err, remote.ErrChanged)
}

func errorOf(_ family.Answer, err error) error { return err }
