package classic

import (
	"fmt"
	"testing"

	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic/internal/reference"
	"github.com/gaggle/gaggle/ml/internal/kernel"
)

// BenchmarkStandardJob runs the shards one after another, so a second thread only helps.
func BenchmarkStandardJob(b *testing.B) {
	shards, validation := letters(b)
	for _, threads := range []int{1, 2} {
		b.Run(fmt.Sprint("threads=", threads), func(b *testing.B) {
			workers := ml.NewWorkers(threads)
			var delta ml.Delta
			for b.Loop() {
				learner := NewLearner(InitialWeights(16, 20, 26), 0.0001, 15)
				for round := range 25 {
					task := learner.Task(ml.Position{Round: round})
					for i, shard := range shards {
						must(b, task.Run(b.Context(), workers, shard, i, &delta))
						learner.Add(&delta, shard.Rows())
					}
					learner.EndRound()
					_, err := learner.ErrorRate(b.Context(), workers, validation)
					must(b, err)
				}
			}
		})
	}
}

// BenchmarkStandardTask compares the kernels with the reference, on a task of the last round.
func BenchmarkStandardTask(b *testing.B) {
	shards, _ := letters(b)
	task := &Task{Weights: readVectors[jobVector](b, "standard-job.json").After25.weights(), Eta: 0.0001, Epochs: 15}
	for _, p := range paths() {
		b.Run(p.String(), func(b *testing.B) { p.benchmark(b, task, shards[0]) })
	}
	b.Run("reference", func(b *testing.B) {
		data := reference.Load(shards[0])
		for b.Loop() {
			data.Train(task.Weights.V, task.Weights.W, task.Eta, task.Epochs)
		}
	})
}

// BenchmarkShapes times two epochs, which cannot stop early, in both orders.
// It marks the one that the plan chooses.
func BenchmarkShapes(b *testing.B) {
	for _, s := range []shape{
		{50, 4, 5, 2}, {1500, 4, 5, 2}, {150000, 4, 5, 3}, {1500, 4, 256, 2}, {1500, 4, 5, 100},
		{50, 16, 20, 26}, {1500, 16, 20, 26}, {150000, 16, 20, 26}, {1500, 16, 256, 26}, {1500, 17, 13, 7},
		{1500, 54, 64, 7}, {1500, 64, 32, 100}, {1500, 100, 100, 100}, {1500, 256, 64, 10},
		{1500, 784, 5, 2}, {1500, 784, 20, 26}, {1500, 784, 128, 10}, {6000, 784, 256, 10},
		{50, 784, 256, 100}, {1500, 784, 256, 100},
	} {
		b.Run(fmt.Sprintf("n=%d,d=%d,h=%d,k=%d", s.rows, s.features, s.hidden, s.classes), func(b *testing.B) {
			task, shard := s.problem(2)
			for _, shortcut := range []bool{true, false} {
				p := path{kernel.Chosen(), shortcut}
				name := p.String()
				if planTraining(p.isa, task.Weights, shard).shortcut == shortcut {
					name += "*"
				}
				b.Run(name, func(b *testing.B) { p.benchmark(b, task, shard) })
			}
		})
	}
}

func (p path) benchmark(b *testing.B, task *Task, shard *Block) {
	workers, forced := ml.NewWorkers(1), p.plan(task.Weights, shard)
	var delta ml.Delta
	run := func() { must(b, task.run(b.Context(), workers, shard, forced, &delta)) }
	run()
	for b.Loop() {
		run()
	}
}

// BenchmarkPeak reports what the figures above can be compared with.
func BenchmarkPeak(b *testing.B) {
	best := 0.0
	for b.Loop() {
		best = max(best, ml.PeakFLOPS())
	}
	b.ReportMetric(best/1e9, "GFLOP/s")
}

// must is require.NoError without its cost, which would show in a profile.
func must(b *testing.B, err error) {
	if err != nil {
		b.Fatal(err)
	}
}
