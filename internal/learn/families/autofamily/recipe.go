package autofamily

import (
	"math"

	"github.com/gaggle/gaggle/internal/learn/families/treesfamily"
	"github.com/gaggle/gaggle/internal/learn/trees"
)

const (
	usualRounds = 20
	// The trees get so many of their rounds for each round, unless they stop by themselves.
	treeRounds = trees.MostRounds / usualRounds

	batchRows, eta = 128, 0.006
	// The weight decay starts low, and doubles after each round that brings no gain on the held-out
	// rows. So it stays low for a table with little noise, and soon rises for one that is learnt by heart.
	firstDecay = 0.25
	// blindDecay serves where no rows can be held out.
	blindDecay = 1
)

// shardCount gives each network a shard to itself, so that they can train on different nodes, once
// the table is large enough for the trees not to mind.
func shardCount(rows, features int) int {
	const fewestRows, usualMost = 1 << 15, 4
	shards := treesfamily.Family.Encoding.Shards(rows, features)
	for shards < usualMost && rows/(2*shards) >= fewestRows {
		shards *= 2
	}
	return shards
}

// A recipe says how the networks are trained. It depends on the size of the data alone.
type recipe struct {
	members            int
	hidden             []int
	dropout, smoothing float32
	// lastDecay is the most that the weight decay rises to.
	lastDecay float32
	// ramps is the most that a column of numbers is cut into.
	ramps int
	// passes are those that a network makes over its rows in a round. Part of one will do.
	passes float64
}

func recipeFor(rows, features, classes int) recipe {
	r, passes := recipe{members: 4, hidden: []int{96, 64}, dropout: 0.08, lastDecay: 2, ramps: 48}, 25.0
	switch {
	case rows < 1000:
		// With every fold held out by some member, all rows help to judge them.
		r.members = trees.Folds
	case rows > 100_000:
		r.members, r.hidden = 2, []int{128, 128, 64}
	}
	switch {
	case classes == 0:
		r.dropout = 0.04
	case classes > 8 && rows >= 3000:
		// Many classes take more room to tell apart, and longer to learn by heart. Smoothed labels let
		// the networks go on learning without growing too sure, and the calibration undoes them.
		r.hidden, r.smoothing, r.lastDecay, passes = []int{256, 128, 128}, 0.05, 0.5, 80
	}
	// Five inputs for each of very many numbers would make the first layer slow.
	if features > 200 {
		r.ramps = 1
	}

	// Small tables need enough steps, and large ones need fewer passes.
	const fewestSteps, largeRows, fewestPasses, mostPasses = 1000, 12_000, 4, 100
	n := float64(max(rows, 1))
	passes = max(passes*math.Sqrt(min(1, largeRows/n)), fewestSteps*batchRows/n)
	r.passes = min(max(passes, fewestPasses), mostPasses) / usualRounds
	return r
}

// largeSteps are those of a round at sites, where each is an exchange. They grow with the root of the
// small ones that they replace, and their rate with the root of their batch.
func (r recipe) largeSteps(rows int) (steps int, rate float32) {
	const fewest, most = 8, 100
	small := r.passes * float64(rows) / batchRows
	large := math.Round(min(max(2*math.Sqrt(small), fewest), most))
	return int(large), float32(eta * math.Sqrt(max(1, small/large)))
}
