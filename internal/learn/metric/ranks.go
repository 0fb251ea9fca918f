package metric

import (
	"maps"
	"math"
	"slices"
)

// maxBins bounds the memory of [Ranks].
const maxBins = 1 << 16

// Ranks counts the rows of two classes by their log odds. It is exact up to maxBins different
// odds. Past that it drops their last bits, as few as will do, so the bins that it ends with
// depend neither on the order of the rows nor on how they were shared out.
type Ranks struct {
	// Dropped is the number of bits that the keys of Bins have lost.
	Dropped int
	Bins    map[uint64][2]int
}

func (r *Ranks) addOne(logOdds float64, class int) {
	// These keys have the order of the numbers.
	key := math.Float64bits(logOdds) | 1<<63
	if logOdds < 0 {
		key = ^math.Float64bits(logOdds)
	}
	var rows [2]int
	rows[class] = 1
	r.count(key>>r.Dropped, rows)
	r.fit()
}

func (r *Ranks) add(other Ranks) {
	if other.Dropped > r.Dropped {
		r.drop(other.Dropped - r.Dropped)
	}
	for key, rows := range other.Bins {
		r.count(key>>(r.Dropped-other.Dropped), rows)
	}
	r.fit()
}

func (r *Ranks) count(key uint64, rows [2]int) {
	if r.Bins == nil {
		r.Bins = map[uint64][2]int{}
	}
	before := r.Bins[key]
	r.Bins[key] = [2]int{before[0] + rows[0], before[1] + rows[1]}
}

func (r *Ranks) fit() {
	const first = 32 // Hardly two odds share as many bits as that leaves.
	for len(r.Bins) > maxBins {
		r.drop(max(1, first-r.Dropped))
	}
}

func (r *Ranks) drop(bits int) {
	fine := r.Bins
	r.Bins, r.Dropped = make(map[uint64][2]int, len(fine)), r.Dropped+bits
	for key, rows := range fine {
		r.count(key>>bits, rows)
	}
}

// areas returns the AUC, and the average precision at finding one class. The rows of a bin tie.
// Both classes must have rows.
func (r *Ranks) areas(sought int) (auc, averagePrecision float64) {
	keys := slices.Sorted(maps.Keys(r.Bins))
	if sought == 1 {
		slices.Reverse(keys)
	}
	var found, others float64
	for _, key := range keys {
		hits, misses := float64(r.Bins[key][sought]), float64(r.Bins[key][1-sought])
		auc += misses * (found + hits/2)
		found, others = found+hits, others+misses
		averagePrecision += hits * found / (found + others)
	}
	return auc / (found * others), averagePrecision / found
}
