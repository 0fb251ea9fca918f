package doctor_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/gaggle/gaggle/internal/cluster/doctor"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/internal/dev/nodetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// machine returns a working folder whose data/ holds three shards, the same on every call.
func machine(t *testing.T, features, classes int) string {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "data"), 0o755))
	for i, name := range []string{"train_letters1.txt", "train_letters2.txt", "train_letters3.txt"} {
		nodetest.WriteShard(t, filepath.Join(dir, "data", name), 60, features, classes, uint64(i))
	}
	return dir
}

func config(data string, fakes ...*nodetest.Fake) doctor.Config {
	c := doctor.Config{Data: data, Timeout: gaggletest.Patience, TaskTimeout: gaggletest.Patience}
	for _, fake := range fakes {
		c.Nodes = append(c.Nodes, fake.Entry())
	}
	return c
}

func check(t *testing.T, c doctor.Config) *doctor.Report {
	report, err := doctor.Check(t.Context(), c)
	require.NoError(t, err)
	return report
}

func requireProblem(t *testing.T, node doctor.NodeReport, shard, cause string) {
	t.Helper()
	require.False(t, node.OK)
	require.Len(t, node.Problems, 1)
	require.Equal(t, shard, node.Problems[0].Shard)
	require.Contains(t, node.Problems[0].Cause, cause)
}

func TestHealthyNodesPassAndLoadedOnesDoNotSleep(t *testing.T) {
	for _, features := range []int{1, 5, 20} {
		t.Chdir(machine(t, features, features))
		loaded := nodetest.Start(t, nodetest.Config{Serial: true, Swapped: true, Refuse: true, LoadDelay: time.Hour})
		report := check(t, config("data", nodetest.Start(t, nodetest.Config{}), loaded))
		require.NoError(t, report.Err())
		require.True(t, report.OK)
		require.Equal(t, 3, report.Shards)
		for i, order := range []string{"vw", "wv"} {
			require.Equal(t, order, report.Nodes[i].FieldOrder)
			require.Equal(t, 3, report.Nodes[i].ShardsPassed)
			require.Positive(t, report.Nodes[i].RowsPerSecond)
		}
		for _, call := range loaded.Trains() {
			require.Equal(t, 1, call.Epochs)
			require.True(t, strings.HasPrefix(call.Path, "data/train_letters"), call.Path)
		}
	}
}

func TestEachFaultIsLaidAtItsNodeAndShard(t *testing.T) {
	t.Chdir(machine(t, 5, 4))
	lacking, narrower := machine(t, 5, 4), machine(t, 5, 4)
	require.NoError(t, os.Remove(filepath.Join(lacking, "data/train_letters2.txt")))
	nodetest.WriteShard(t, filepath.Join(narrower, "data/train_letters2.txt"), 60, 4, 4, 2)
	second := func(b nodetest.Behaviour) nodetest.Config {
		return nodetest.Config{Script: nodetest.First(nodetest.Correct, b)}
	}
	for _, c := range []struct {
		node   nodetest.Config
		cause  string
		passed int
	}{
		{nodetest.Config{Dir: lacking}, "cannot read data/train_letters2.txt", 2},
		{nodetest.Config{Dir: narrower}, "another number of columns", 2},
		{second(nodetest.WrongNumbers), "other arithmetic", 2},
		{second(nodetest.NaN), "holds NaN", 2},
		{second(nodetest.Inf), "holds +Inf", 2},
		{second(nodetest.WrongShape), "rows where the model has", 1},
	} {
		bad := nodetest.Start(t, c.node)
		report := check(t, config("data", nodetest.Start(t, nodetest.Config{}), bad))
		require.True(t, report.Nodes[0].OK)
		requireProblem(t, report.Nodes[1], "train_letters2.txt", c.cause)
		require.Equal(t, c.passed, report.Nodes[1].ShardsPassed)
		require.False(t, report.OK)
		require.EqualError(t, report.Err(), bad.Address()+" on shard train_letters2.txt failed the check")
	}
}

func TestOneChangedCellShowsAtAnyScale(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	// Columns of zeros, of small and of large numbers, and the label.
	sizes := []int{1, 2, 16, 256, 100_000, 7}
	rows := make([][]int, 2000)
	for i := range rows {
		for _, size := range sizes {
			rows[i] = append(rows[i], random.IntN(size))
		}
	}
	write := func(dir string) string {
		var text []byte
		for _, row := range rows {
			for _, cell := range row {
				text = append(strconv.AppendInt(text, int64(cell), 10), ',')
			}
			text[len(text)-1] = '\n'
		}
		require.NoError(t, os.WriteFile(filepath.Join(dir, "train_letters1.txt"), text, 0o644))
		return dir
	}
	t.Chdir(write(t.TempDir()))

	var fakes []*nodetest.Fake
	for change := range 3 * len(sizes) {
		cell := &rows[random.IntN(len(rows))][change%len(sizes)]
		*cell++
		fakes = append(fakes, nodetest.Start(t, nodetest.Config{Dir: write(t.TempDir())}))
		*cell--
	}
	// Another order of rows is another order of summation, and trains the same model.
	random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	shuffled := nodetest.Start(t, nodetest.Config{Dir: write(t.TempDir())})

	report := check(t, config(".", append(fakes, shuffled)...))
	for _, node := range report.Nodes[:len(fakes)] {
		requireProblem(t, node, "train_letters1.txt", "other data")
	}
	require.Empty(t, report.Nodes[len(fakes)].Problems)
}

func TestSilenceIsPutDownToABusyNode(t *testing.T) {
	t.Chdir(machine(t, 5, 4))
	frozen := nodetest.Start(t, nodetest.Config{})
	frozen.Freeze()
	c := config("data", frozen)
	c.Timeout = 500 * time.Millisecond
	node := check(t, c).Nodes[0]
	requireProblem(t, node, "", "busy")
	require.True(t, node.Busy)
	require.False(t, node.Answers)

	c = config("data", nodetest.Start(t, nodetest.Config{Script: nodetest.Always(nodetest.Silent)}))
	c.TaskTimeout = 50 * time.Millisecond
	requireProblem(t, check(t, c).Nodes[0], "train_letters1.txt", "busy")
}

func TestNodesAreCheckedAtOnce(t *testing.T) {
	var fakes []*nodetest.Fake
	for range 3 {
		fakes = append(fakes, nodetest.Start(t, nodetest.Config{Script: nodetest.Always(nodetest.Silent)}))
	}
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := doctor.Check(ctx, config("", fakes...))
		ended <- err
	}()
	for _, fake := range fakes {
		fake.AwaitCalls("train", 1)
	}
	cancel()
	require.ErrorIs(t, <-ended, context.Canceled)
	require.NoFileExists(t, fakes[0].Trains()[0].Path)
}

func TestWithoutDataAMadeUpShardServesWhereItCanBeRead(t *testing.T) {
	report := check(t, config("",
		nodetest.Start(t, nodetest.Config{Swapped: true}),
		nodetest.Start(t, nodetest.Config{Script: nodetest.Always(nodetest.Unsuccessful)}),
		nodetest.Start(t, nodetest.Config{Script: nodetest.Always(nodetest.WrongNumbers)}),
	))
	near, far := report.Nodes[0], report.Nodes[1]
	require.True(t, near.OK && far.OK)
	require.Equal(t, "wv", near.FieldOrder)
	require.Positive(t, near.RowsPerSecond)
	require.Zero(t, near.ShardsPassed)
	require.Equal(t, "unknown", far.FieldOrder)
	require.Zero(t, far.RowsPerSecond)
	requireProblem(t, report.Nodes[2], "sample", "other arithmetic")
}

func TestBadDataIsNoFaultOfTheNodes(t *testing.T) {
	t.Chdir(machine(t, 5, 4))
	require.NoError(t, os.WriteFile("data/train_letters2.txt", []byte("1,2,3,4,5,0\n1,2,x,4,5,0\n"), 0o644))
	fake := nodetest.Start(t, nodetest.Config{})
	for data, cause := range map[string]string{
		"nowhere":                 "nowhere",
		".":                       "train",
		"data/train_letters1.txt": "not a folder",
		"data":                    "train_letters2.txt",
	} {
		_, err := doctor.Check(t.Context(), config(data, fake))
		require.ErrorContains(t, err, cause)
	}
	require.Zero(t, fake.Dials())
}

func TestTextKeepsItsShapeWhateverANodeSays(t *testing.T) {
	report := doctor.Report{Shards: 14, Nodes: []doctor.NodeReport{
		{Address: "a:1", OK: true, Answers: true, Kind: "go", Version: "v1\t\x1b\nx", Kernel: "avx2", Threads: 8, FieldOrder: "vw", LatencyMS: 0.125, RowsPerSecond: 5e6, ShardsPassed: 14},
		{Address: "b:2", Answers: true, Kind: "python", Threads: 1, FieldOrder: "unknown", LatencyMS: 1},
		{Address: "c:3", Busy: true, Problems: []doctor.Problem{{Cause: "one\nline"}}},
	}}
	for i := range 14 {
		report.Nodes[1].Problems = append(report.Nodes[1].Problems, doctor.Problem{Shard: fmt.Sprint("train", i), Cause: "missing"})
	}
	var text bytes.Buffer
	require.NoError(t, report.WriteText(&text))
	require.Contains(t, text.String(), `NODE  STATE   KIND    VERSION  KERNEL  THREADS  ORDER    LATENCY  ROWS/S   SHARDS
a:1   ok      go      v1   x   avx2    8        vw       0.12 ms  5000000  14/14
b:2   failed  python  -        -       1        unknown  1.00 ms  -        0/14
c:3   busy    -       -        -       -        -        -        -        -

b:2: shard train0: missing
`)
	require.Contains(t, text.String(), "b:2: shard train11: missing\nb:2: and 2 more; --json lists them all\n\nc:3: one line\n")
	require.EqualError(t, report.Err(), "2 of 3 nodes failed the check, first b:2 on shard train0")
}
