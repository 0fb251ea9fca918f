package mlp

import (
	"cmp"
	"math"
)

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
	// Noise is the standard deviation of what training adds to each feature.
	Noise *float64
	// Seed selects the initial weights, the order of the rows and the noise.
	Seed uint64
}

// ShardCount is how many shards a table is cut into. It depends on the data
// alone, so that the model does not depend on the cluster.
//
// More shards use more cores, but their average learns less in a round than one
// pass over all the rows would. The count is a power of two, which divides
// evenly among most sets of cores, and passes 8 only to keep shards easy to send.
func ShardCount(rows, features int) int {
	const fewestRows, usualMost, mostValues = 2000, 8, 32 << 20
	shards := 1
	for shards < usualMost && rows/(2*shards) >= fewestRows {
		shards *= 2
	}
	for 2*shards <= rows && int64(rows/shards)*int64(features) > mostValues {
		shards *= 2
	}
	return shards
}

// WithDefaults fills what r leaves open with values that suit the data, given
// as the rows of each shard. No choice depends on r.Rounds, so a job that is
// given more rounds keeps its recipe.
func (r Recipe) WithDefaults(features, classes int, shardRows []int) Recipe {
	data := measure(shardRows)
	if len(r.Hidden) == 0 {
		r.Hidden = defaultHidden(data.rows, features, classes)
	}
	r.Ensemble = cmp.Or(r.Ensemble, 1)
	r.Batch = cmp.Or(r.Batch, usualBatch)
	rounds, epochs := data.duration(r.Batch)
	r.Rounds, r.Epochs = cmp.Or(r.Rounds, rounds), cmp.Or(r.Epochs, epochs)

	// Averaging shards calms the steps, and small batches roughen them.
	batchShare := min(usualBatch, float64(r.Batch), data.shardRows) / usualBatch
	r.Eta = cmp.Or(r.Eta, rounded(min(0.7, 0.25*math.Sqrt(data.shards))*math.Sqrt(batchShare)))
	// Momentum wins back the distance that averaging loses, but must die out well within the job.
	r.Momentum = cmp.Or(r.Momentum, new(rounded(min(1-1/data.shards, max(0.8, 1-10/float64(rounds)), 0.9))))

	r.Smoothing = cmp.Or(r.Smoothing, new(0.08))
	// The fewer bits the labels hold in all, the sooner a network learns them by heart.
	bits := math.Log2(float64(max(2, classes)))
	r.WeightDecay = cmp.Or(r.WeightDecay, new(rounded(max(3e-5, max(1.6, 10/(bits*bits))/max(270, data.rows)))))
	r.Noise = cmp.Or(r.Noise, new(rounded(min(0.2, 1.07/math.Sqrt(math.Sqrt(data.rows))))))
	return r
}

// WithRegressionDefaults is [Recipe.WithDefaults] for a standardised target. Smoothing has no effect on one.
func (r Recipe) WithRegressionDefaults(features int, shardRows []int) Recipe {
	r.Smoothing = cmp.Or(r.Smoothing, new(0.0))
	usual, rows := r.WithDefaults(features, 1, shardRows), measure(shardRows).rows
	// The squared error curves more sharply than the cross-entropy, and noise blurs a smooth function.
	r.Eta = cmp.Or(r.Eta, rounded(usual.Eta/5))
	r.Noise = cmp.Or(r.Noise, new(rounded(*usual.Noise/4)))
	r.WeightDecay = cmp.Or(r.WeightDecay, new(rounded(max(3e-5, 5/max(270, rows)))))
	return r.WithDefaults(features, 1, shardRows)
}

const usualBatch = 32

// extent is the size of some training data, with shards weighted by their rows
// as the average weights them: one huge shard among crumbs counts as about one.
type extent struct{ rows, shards, shardRows float64 }

func measure(shardRows []int) extent {
	var rows, squares float64
	for _, n := range shardRows {
		rows += float64(n)
		squares += float64(float64(n) * float64(n))
	}
	if rows == 0 {
		return extent{rows: 1000, shards: 1, shardRows: 1000} // unknown
	}
	return extent{rows: rows, shards: rows * rows / squares, shardRows: squares / rows}
}

// duration gives a shard enough steps to converge, within a budget of rows.
func (e extent) duration(batch int) (rounds, epochs int) {
	const (
		fewestRounds, usualRounds, mostRounds = 30, 60, 200
		wantedSteps                           = 1440
		// Rows visited: beyond the first, large data gets fewer rounds; up to
		// the second, small shards get more passes.
		largeBudget, smallBudget = 12e6, 3e6
	)
	passes := min(wantedSteps/math.Ceil(e.shardRows/float64(batch)), smallBudget/e.rows)
	switch {
	case passes <= usualRounds:
		return int(min(usualRounds, max(fewestRounds, largeBudget/e.rows))), 1
	case e.shards > 16:
		// Many small shards drift apart, so their passes are better spent as rounds.
		rounds = int(min(passes, mostRounds))
	default:
		rounds = usualRounds
	}
	return rounds, int(math.Round(passes / float64(rounds)))
}

func defaultHidden(rows float64, features, classes int) []int {
	width := 128
	// Few rows cannot use a wider network, and on very many columns its first layer is slow.
	if rows < 3000 || features > 2000 {
		width = 64
	}
	// The last hidden layer must have room to tell many classes apart.
	last := width
	for last < min(classes/2, 512) {
		last *= 2
	}
	return []int{2 * width, width, last}
}

// rounded keeps two digits, which is all that a default means, and reads well in a report.
func rounded(v float64) float64 {
	if v <= 0 {
		return 0
	}
	scale := math.Pow10(1 - int(math.Floor(math.Log10(v))))
	return math.Round(v*scale) / scale
}
