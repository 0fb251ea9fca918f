package mlp_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/mlp"
)

// Exclusive or, which no linear model can learn.
func Example() {
	x := []float32{-1, -1, -1, 1, 1, -1, 1, 1}
	shard := mlp.NewBlock(2, x, []int32{0, 1, 1, 0})
	recipe := mlp.Recipe{Hidden: []int{16}, Rounds: 20}.WithDefaults(2, 2, []int{shard.Rows()})
	learner, workers := mlp.NewLearner(recipe, 2, 2), ml.NewWorkers(0)

	var delta ml.Delta
	for round := range recipe.Rounds {
		task := learner.Task(ml.Position{Round: round, Step: round, Steps: recipe.Rounds})
		if err := task.Run(context.Background(), workers, shard, 0, &delta); err != nil {
			log.Fatal(err)
		}
		learner.Add(&delta, shard.Rows())
		if !learner.EndRound() {
			log.Fatal("training diverged")
		}
	}

	probabilities := make([]float32, 4*2)
	mlp.NewPredictor(learner.Networks()).Probabilities(x, 4, probabilities)
	for row := range 4 {
		fmt.Println(x[2*row:2*row+2], probabilities[2*row+1] > 0.5)
	}
	// Output:
	// [-1 -1] false
	// [-1 1] true
	// [1 -1] true
	// [1 1] false
}
