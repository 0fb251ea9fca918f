package coordinator_test

import (
	"context"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/dev/nodetest"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
)

func TestTheStandardJobMatchesPython(t *testing.T) {
	type weights struct{ V, W [][]float64 }
	want := readVectors[struct {
		Errors  []float64
		After0  weights `json:"after_0"`
		After1  weights `json:"after_1"`
		After25 weights `json:"after_25"`
	}](t, "standard-job.json")

	for _, test := range []struct {
		rounds    *int
		want      weights
		tolerance float64
	}{{new(0), want.After0, 0}, {new(1), want.After1, 1e-8}, {nil, want.After25, 1e-8}} {
		result, _ := trainLocally(t, coordinator.Job{Params: params.Params{Rounds: test.rounds}})
		require.Equal(t, want.Errors[:*result.Params.Rounds+1], result.Errors)
		got := result.Learner.(*classic.Learner).Weights()
		require.InDeltaSlice(t, slices.Concat(test.want.V...), got.V, test.tolerance)
		require.InDeltaSlice(t, slices.Concat(test.want.W...), got.W, test.tolerance)
	}
}

func TestThreadsAndNodesNeverChangeAModel(t *testing.T) {
	dir := smallFolder(t, 5)
	nodes := []dataset.Node{startNode(t), startNode(t), startNode(t)}
	for _, model := range []string{"model=classic", "model=mlp"} {
		p := small(t, dir, model)
		want, _ := trainLocally(t, coordinator.Job{Params: p})
		for n := range len(nodes) + 1 {
			c, _ := newCoordinator(t, coordinator.Config{Policy: 1 + n%2, Workers: ml.NewWorkers(1 + 2*n)})
			got, err := c.Train(t.Context(), coordinator.Job{Params: p, Nodes: nodes[:n], Local: n == 0})
			require.NoError(t, err)
			requireSameModel(t, want, got)
		}
	}
}

func TestJobsThatShareNodesGetTheirOwnModels(t *testing.T) {
	dir, nodes := smallFolder(t, 3), []dataset.Node{startNode(t), startNode(t)}
	c, _ := newCoordinator(t, coordinator.Config{})
	settings := []string{"hidden=3", "hidden=9", "eta=0.002", "model=mlp"}
	results, failures := make([]*coordinator.Result, len(settings)), make([]error, len(settings))
	var running sync.WaitGroup
	for i, setting := range settings {
		job := coordinator.Job{Params: small(t, dir, setting), Nodes: nodes}
		running.Go(func() { results[i], failures[i] = c.Train(t.Context(), job) })
	}
	running.Wait()
	for i, setting := range settings {
		require.NoError(t, failures[i])
		want, _ := trainLocally(t, coordinator.Job{Params: small(t, dir, setting)})
		requireSameModel(t, want, results[i])
	}
}

func TestBadDataIsNamedBeforeAnyNodeIsCalled(t *testing.T) {
	for cause, damage := range map[string]func(dir string){
		`validate_letters.txt`:       func(dir string) { require.NoError(t, os.Remove(dir+"/validate_letters.txt")) },
		`train_letters2.txt.*no row`: func(dir string) { write(t, shardPath(dir, 2), "") },
		`train_letters2.txt.*line 2`: func(dir string) { write(t, shardPath(dir, 2), "1,2,3,4,0\n1,x,3,4,0\n1,2,3,4,0\n") },
		`does not exist`:             func(dir string) { require.NoError(t, os.RemoveAll(dir)) },
	} {
		dir, node := smallFolder(t, 2), nodetest.Start(t, nodetest.Config{})
		damage(dir)
		c, _ := newCoordinator(t, coordinator.Config{})
		_, err := c.Train(t.Context(), coordinator.Job{Params: small(t, dir), Nodes: []dataset.Node{node.Entry()}})
		require.Error(t, err)
		require.Regexp(t, cause, err.Error())
		require.Empty(t, node.Trains())
	}
}

func TestDivergenceIsAnErrorThatBlamesNoNode(t *testing.T) {
	c, _ := newCoordinator(t, coordinator.Config{})
	_, err := c.Train(t.Context(), coordinator.Job{
		Params: small(t, smallFolder(t, 2), "eta=1e200"), Nodes: []dataset.Node{startNode(t), startNode(t)},
	})
	require.ErrorIs(t, err, coordinator.ErrDiverged)
	require.ErrorContains(t, err, "try an eta below 1e+200")
	for _, node := range c.Nodes() {
		require.Zero(t, node.Failures)
	}
}

func TestTheDefaultClassesCoverTheData(t *testing.T) {
	dir := smallFolder(t, 1)
	write(t, shardPath(dir, 2), "1,2,3,4,39\n")
	result, _ := trainLocally(t, coordinator.Job{Params: small(t, dir)})
	require.Equal(t, 40, result.Params.Classes)
	_, logged := trainLocally(t, coordinator.Job{Params: small(t, dir, "classes=3")})
	require.Contains(t, logged, "never predicts the data's higher labels")
}

func TestShardsOfATableKeepItsClasses(t *testing.T) {
	dir, table := t.TempDir(), write(t, t.TempDir()+"/table.csv", "a,b,c,d,label\n"+rowsOf(1, 100))
	_, err := dataset.Reader{}.Split(t.Context(), dataset.Source{Path: table}, dir)
	require.NoError(t, err)
	result, _ := trainLocally(t, coordinator.Job{Params: small(t, dir)})
	require.Equal(t, 3, result.Params.Classes)
}

func TestAModelBeyondTheLimitIsToldApart(t *testing.T) {
	c, _ := newCoordinator(t, coordinator.Config{})
	for _, settings := range [][]string{{"hidden=3000", "classes=3000"}, {"hidden=65000", "classes=3"}, {"model=mlp", "hidden=3000,3000"}} {
		_, err := c.Train(t.Context(), coordinator.Job{Params: small(t, smallFolder(t, 1), settings...), Local: true})
		require.ErrorIs(t, err, coordinator.ErrTooLarge)
	}
}

func TestCancellingEndsAJob(t *testing.T) {
	c, _ := newCoordinator(t, coordinator.Config{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := c.Train(ctx, coordinator.Job{
		Params: small(t, smallFolder(t, 2), "rounds=1000000"), Local: true,
		Progress: func(p coordinator.Progress) {
			if p.Round == 2 {
				cancel()
			}
		},
	})
	require.ErrorIs(t, err, context.Canceled)
}
