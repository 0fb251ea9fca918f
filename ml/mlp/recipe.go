package mlp

import "cmp"

// A Recipe says how to train. A field that is zero or nil is left for
// [Recipe.WithDefaults] to choose.
type Recipe struct {
	// Hidden lists the widths of the hidden layers.
	Hidden []int
	// In each of the Rounds, every shard makes Epochs passes over its rows, in steps of Batch rows.
	Rounds, Epochs, Batch int
	// Ensemble is the number of networks.
	Ensemble int
	// Eta is the highest learning rate.
	Eta float64
	// Momentum is the share of a round's change that carries over to the next.
	Momentum *float64
	// Smoothing is the share of each label that is spread over all classes.
	Smoothing *float64
	// WeightDecay shrinks the weights at each step, by this share times the learning rate.
	WeightDecay *float64
	// Seed selects the initial weights and the order of the rows.
	Seed uint64
}

// ShardCount is how many shards a table is cut into. It depends on the data
// alone, so that the model does not depend on the cluster.
func ShardCount(rows, features int) int {
	return max(1, min(12, rows/1000), rows*features/(4<<20))
}

// WithDefaults fills what r leaves open with values that suit the data.
func (r Recipe) WithDefaults(_, _ int, shardRows []int) Recipe {
	if len(r.Hidden) == 0 {
		r.Hidden = []int{128, 128}
	}
	r.Rounds = cmp.Or(r.Rounds, 60)
	r.Epochs = cmp.Or(r.Epochs, 1)
	r.Batch = cmp.Or(r.Batch, 32)
	r.Ensemble = cmp.Or(r.Ensemble, 1)
	r.Eta = cmp.Or(r.Eta, 0.2)
	r.Momentum = cmp.Or(r.Momentum, new(min(0.85, 1-1/float64(max(1, len(shardRows))))))
	r.Smoothing = cmp.Or(r.Smoothing, new(0.05))
	r.WeightDecay = cmp.Or(r.WeightDecay, new(1e-4))
	return r
}
