package classic

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic/internal/reference"
)

// requireLikeReference tries every path. Sharing workers among calls shows that
// nothing leaks from one task into the next.
func requireLikeReference(t tester, workers *ml.Workers, task *Task, shard *Block) {
	want := byReference(task, shard)
	require.True(t, (&ml.Delta{F64: want}).Finite())
	// Subtracting the first weights leaves their rounding in the delta.
	largest := max(floats.Norm(task.Weights.V, math.Inf(1)), floats.Norm(task.Weights.W, math.Inf(1)))
	tolerance := 1e-10*floats.Norm(want, math.Inf(1)) + 1e-14*largest
	for _, p := range paths() {
		got := p.run(t, workers, task, shard)
		require.False(t, floats.HasNaN(got), p)
		require.LessOrEqual(t, floats.Distance(want, got, math.Inf(1)), tolerance, p)
	}
}

func TestRandomShapesMatchTheReference(t *testing.T) {
	workers := ml.NewWorkers(2)
	rapid.Check(t, func(t *rapid.T) {
		draw := func(low, high int, name string) int { return rapid.IntRange(low, high).Draw(t, name) }
		s := shape{draw(1, 300, "rows"), draw(0, 40, "features"), draw(1, 30, "hidden"), draw(1, 30, "classes")}
		rows := s.rowsOf(rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)))
		for range draw(0, 1, "stray labels") * 3 {
			stray := []int{-1, s.classes, s.classes + 1, math.MaxInt32, math.MinInt32, 1 << 27, 1 << 40}[draw(0, 6, "label")]
			rows[draw(0, s.rows-1, "row")][s.features] = float64(stray)
		}
		task, _ := s.problem(draw(1, 4, "epochs"))
		floats.Scale(float64(draw(1, 30, "scale")), task.Weights.V)
		shard := shardOf(rows)
		requireLikeReference(t, workers, task, shard)

		want := reference.Load(shard).ErrorRate(task.Weights.V, task.Weights.W)
		for _, p := range paths() {
			require.Equal(t, want, p.errorRate(t, workers, task.Weights, shard), p)
		}
	})
}

func TestLargeShapesMatchTheReference(t *testing.T) {
	workers := ml.NewWorkers(2)
	for _, s := range []shape{{150, 270, 9, 3}, {40, 3, 530, 4}, {40, 5, 6, 530}, {70, 4100, 2, 2}, {9000, 5, 3, 4}, {35, 2, 4100, 2}} {
		task, shard := s.problem(2)
		t.Run(fmt.Sprint(s), func(t *testing.T) { requireLikeReference(t, workers, task, shard) })
	}
}

// One wrong sign would change the delta far beyond the tolerance.
func TestSignsThatFloat32CannotTell(t *testing.T) {
	s := shape{200, 6, 19, 5}
	for name, spoil := range map[string]func(rows [][]float64, w []float64){
		"H is exactly zero in some rows": func(_ [][]float64, w []float64) {
			for i := range w {
				w[i] = math.Round(w[i]*150) / 64
			}
		},
		"one unit is all zeros": func(_ [][]float64, w []float64) {
			for i := 3; i < len(w); i += s.hidden {
				w[i] = 0
			}
		},
		"two large features cancel": func(rows [][]float64, w []float64) {
			for _, row := range rows {
				row[0], row[1] = row[0]+1<<26, row[1]+1<<26
			}
			for j := range s.hidden {
				w[s.hidden+j], w[2*s.hidden+j] = 0x1p-20, -0x1p-20
			}
			floats.Scale(1e-5, w[:s.hidden])
			floats.Scale(1e-5, w[3*s.hidden:])
		},
		"one outlier":              func(rows [][]float64, _ []float64) { rows[7][2] = 1e7 },
		"a feature beyond float32": func(rows [][]float64, _ []float64) { rows[7][2] = 1e60 },
		"weights below float32":    func(_ [][]float64, w []float64) { floats.Scale(1e-200, w) },
		"features below float32": func(rows [][]float64, w []float64) {
			for _, row := range rows {
				floats.Scale(1e-60, row[:s.features])
			}
			clear(w[:s.hidden])
		},
	} {
		t.Run(name, func(t *testing.T) {
			task, _ := s.problem(1)
			rows := s.rowsOf(rand.New(rand.NewPCG(3, 4)))
			spoil(rows, task.Weights.W)
			requireLikeReference(t, ml.NewWorkers(1), task, shardOf(rows))
		})
	}
}

func TestDeadUnitsAmongLiveOnes(t *testing.T) {
	s := shape{300, 6, 12, 5}
	for _, every := range []int{1, 2, 5} {
		task, _ := s.problem(6)
		rows := s.rowsOf(rand.New(rand.NewPCG(3, 4)))
		rows[299][0] = 200 // the only row in which unit 10 comes on below
		for j := 0; j < s.hidden; j += every {
			task.Weights.W[j], task.Weights.W[s.hidden+j] = -1, 0
		}
		requireLikeReference(t, ml.NewWorkers(1), task, shardOf(rows))
		task.Weights.W[s.hidden+10] = 0.02
		requireLikeReference(t, ml.NewWorkers(1), task, shardOf(rows))
	}
}

func TestHugeScoresStayFinite(t *testing.T) {
	for _, scale := range []float64{1e4, 1e6, 1e20, 1e200} {
		task, shard := shape{100, 5, 7, 9}.problem(1)
		floats.Scale(scale, task.Weights.V)
		requireLikeReference(t, ml.NewWorkers(1), task, shard)
	}
}

func TestDivergenceShowsInTheDeltaAndLeavesNoTrace(t *testing.T) {
	s := shape{100, 5, 7, 9}
	eachPath(t, func(t *testing.T, p path) {
		workers := ml.NewWorkers(1)
		healthy, shard := s.problem(3)
		want := p.run(t, workers, healthy, shard)
		for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
			for name, spoil := range map[string]func(task *Task, rows [][]float64){
				"V":          func(task *Task, _ [][]float64) { task.Weights.V[13] = bad },
				"last class": func(task *Task, _ [][]float64) { task.Weights.V[s.classes-1] = bad },
				"W":          func(task *Task, _ [][]float64) { task.Weights.W[13] = bad },
				"eta":        func(task *Task, _ [][]float64) { task.Eta = bad },
				"huge eta":   func(task *Task, _ [][]float64) { task.Eta = 1e30 },
				"feature":    func(_ *Task, rows [][]float64) { rows[99][1] = bad },
			} {
				task, _ := s.problem(math.MaxInt32)
				rows := s.rowsOf(rand.New(rand.NewPCG(1, 2)))
				spoil(task, rows)
				require.False(t, (&ml.Delta{F64: p.run(t, workers, task, shardOf(rows))}).Finite(), "%s = %v", name, bad)
				require.Equal(t, want, p.run(t, workers, healthy, shard))
			}
		}
	})
}

func TestNothingToDoGivesZeros(t *testing.T) {
	task, shard := shape{10, 3, 4, 5}.problem(1)
	for epochs, data := range map[int]*Block{0: shard, -1: shard, 5: NewBlockBuilder(3).Block()} {
		delta := &ml.Delta{F64: []float64{1, 2}, F32: []float32{3}}
		task.Epochs = epochs
		require.NoError(t, task.Run(t.Context(), ml.NewWorkers(1), data, 0, delta))
		require.Equal(t, task.NewDelta().F64, delta.F64)
		require.Empty(t, delta.F32)
	}
}

func TestRunRefusesWhatDoesNotFit(t *testing.T) {
	task, shard := shape{10, 3, 4, 5}.problem(1)
	run := func(w Weights, data ml.Block) error {
		return (&Task{Weights: w, Epochs: 1}).Run(t.Context(), ml.NewWorkers(1), data, 0, &ml.Delta{})
	}
	require.EqualError(t, run(InitialWeights(2, 4, 5), shard), "the rows have 3 features where the model has 2")
	require.EqualError(t, run(task.Weights, nil), "the rows are not laid out for the classic model")
	require.EqualError(t, run(Weights{Features: 3, Classes: 5}, shard), "a model cannot have 3 features, 0 hidden units and 5 classes")
	task.Weights.V = task.Weights.V[1:]
	require.ErrorContains(t, run(task.Weights, shard), "24 values in V and 16 in W")
}

func TestThreadsChangeNoBit(t *testing.T) {
	for _, s := range []shape{{1500, 16, 12, 9}, {6001, 9, 8, 5}} {
		task, shard := s.problem(3)
		eachPath(t, func(t *testing.T, p path) {
			forced := p.plan(task.Weights, shard)
			forced.chunkPanels = 2 * forced.bandPanels
			forced.cost = math.Inf(1) // worth any helper
			var want ml.Delta
			require.NoError(t, task.run(t.Context(), ml.NewWorkers(1), shard, forced, &want))
			for _, threads := range []int{2, 7} {
				workers := ml.NewWorkers(threads)
				var tasks sync.WaitGroup
				for range 2 {
					tasks.Go(func() {
						var delta ml.Delta
						assert.NoError(t, task.run(t.Context(), workers, shard, forced, &delta))
						assert.True(t, slices.Equal(want.F64, delta.F64), "%d threads", threads)
					})
				}
				tasks.Wait()
			}
		})
	}
}

func TestAWarmTaskAllocatesNothing(t *testing.T) {
	if raceDetector {
		t.Skip("the race detector makes sync.Pool drop buffers")
	}
	for _, s := range []shape{{1500, 16, 20, 26}, {100, 200, 5, 30}} {
		task, shard := s.problem(3)
		workers, delta, ctx := ml.NewWorkers(1), task.NewDelta(), t.Context()
		learner := NewLearner(task.Weights, 0, 0)
		round := func() {
			_ = task.Run(ctx, workers, shard, 0, delta)
			_, _ = learner.ErrorRate(ctx, workers, shard)
		}
		for range 3 {
			round()
		}
		require.NotZero(t, delta.F64[0])
		require.Zero(t, testing.AllocsPerRun(20, round))
	}
}

// A fuse is a context that ends after so many checks.
type fuse struct {
	context.Context
	left int
}

func (f *fuse) Err() error {
	if f.left--; f.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellingAtAnyPointLeavesTheWorkersSound(t *testing.T) {
	task, shard := shape{300, 130, 5, 3}.problem(2)
	eachPath(t, func(t *testing.T, p path) {
		workers, forced := ml.NewWorkers(1), p.plan(task.Weights, shard)
		forced.chunkPanels = forced.bandPanels
		var want, got ml.Delta
		require.NoError(t, task.run(t.Context(), workers, shard, forced, &want))
		for checks := 0; ; checks += 1 + checks/4 {
			if err := task.run(&fuse{t.Context(), checks}, workers, shard, forced, &got); err == nil {
				break
			}
		}
		require.Equal(t, want, got)
	})
}

func TestCancellationEndsEveryLoop(t *testing.T) {
	task, shard := shape{2000, 300, 300, 20}.problem(math.MaxInt32)
	eachPath(t, func(t *testing.T, p path) {
		ctx, forced := &fuse{t.Context(), 20}, p.plan(task.Weights, shard)
		require.ErrorIs(t, task.run(ctx, ml.NewWorkers(1), shard, forced, &ml.Delta{}), context.Canceled)
		require.Greater(t, ctx.left, -100, "checks after the end")
	})
}
