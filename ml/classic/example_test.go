package classic_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
)

// This trains on one shard to tell which of two numbers is the larger.
func Example() {
	builder := classic.NewBlockBuilder(2)
	for a := range 10 {
		for b := range a {
			builder.Append([]float64{float64(a), float64(b)}, 0)
			builder.Append([]float64{float64(b), float64(a)}, 1)
		}
	}
	shard := builder.Block()

	ctx, workers := context.Background(), ml.NewWorkers(0)
	learner := classic.NewLearner(classic.InitialWeights(2, 8, 2), 0.001, 15)
	var delta ml.Delta
	for round := range 20 {
		task := learner.Task(ml.Position{Round: round})
		if err := task.Run(ctx, workers, shard, 0, &delta); err != nil {
			log.Fatal(err)
		}
		learner.Add(&delta, shard.Rows())
		learner.EndRound()
	}
	rate, err := learner.ErrorRate(ctx, workers, shard)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("error:", rate)
	// Output: error: 0
}
