package trees

import (
	"cmp"
	"math"
	"slices"

	"github.com/gaggle/gaggle/internal/learn/trees/kernel"
)

// A split moves some bins of a column to a new leaf.
type split struct {
	// gain is 0 where there is no split.
	gain   float32
	column int
	// The bins are a range as in a [Move], unless there is a set.
	low, span uint8
	set       []uint8
	moved     kernel.Sum
}

func (s split) appendMoves(moves []Move, from, to uint8) []Move {
	if s.set == nil {
		return append(moves, Move{Column: uint32(s.column), From: from, To: to, Low: s.low, Span: s.span})
	}
	for i, bin := range s.set {
		if i > 0 && bin == s.set[i-1]+1 {
			moves[len(moves)-1].Span++
		} else {
			moves = append(moves, Move{Column: uint32(s.column), From: from, To: to, Low: bin})
		}
	}
	return moves
}

// A splitter chooses the splits of one tree.
type splitter struct {
	plan    *plan
	penalty kernel.Penalty
	seed    uint64
	// tried is the number of columns that a leaf may choose from.
	tried int
	// sets lets a split move several categories.
	sets bool
	// hessianScale is a hessian of 1 in a [kernel.Sum].
	hessianScale float32
	tuning       tuning
}

// best finds a leaf's split. name tells it from the tree's other leaves, and from itself at another level.
func (s *splitter) best(histogram []kernel.Sum, total kernel.Sum, name int) (best split) {
	unsplit, needed, seed := s.penalty.Merit(total), s.tried, draw(s.seed, name)
	var bestScore float32
	for column, binning := range s.plan.Columns {
		// Each column has the chance that leaves every choice of so many equally likely.
		random := draw(seed, column)
		if int(random>>32*uint64(len(s.plan.Columns)-column)>>32) >= needed {
			continue
		}
		needed--
		cells := histogram[s.plan.offsets[column]:s.plan.offsets[column+1]]
		var found split
		switch {
		case !binning.Categorical:
			found = s.byThreshold(cells, total)
		case s.sets && len(cells) > 5:
			found = s.bySet(cells, total)
		default:
			found = s.byCategory(cells, total)
		}
		found.gain, found.column = found.gain-unsplit, column
		score := found.gain * (1 - float32(s.tuning.noise*float32(uint16(random))*0x1p-16))
		if score > bestScore {
			best, bestScore = found, score
		}
	}
	return best
}

// byThreshold moves the bins above a cut, and the missing values if that is better. Like the two
// that follow, it gives the merit of both sides in place of the gain.
func (s *splitter) byThreshold(cells []kernel.Sum, total kernel.Sum) split {
	merit, cut := kernel.BestCut(cells[:len(cells)-1], 0, total, s.penalty)
	missingMoves := false
	if cells[0] != 0 {
		if other, otherCut := kernel.BestCut(cells[1:len(cells)-1], 0, total, s.penalty); other > merit {
			merit, cut, missingMoves = other, otherCut+1, true
		}
	}
	moved := kernel.Total(cells[cut+1:])
	if missingMoves {
		moved += cells[0]
	} else if cells[0] == 0 {
		// Missing values that turn up later go with most of the rows.
		missingMoves = moved.Hessian() > (total - moved).Hessian()
	}
	// Any cut among empty bins parts the rows alike, and the middle one is the safest for new rows.
	last := cut
	for cut > 0 && last+2 < len(cells) && cells[last+1] == 0 {
		last++
	}
	low := (cut+last)/2 + 1
	return split{gain: merit, low: uint8(low), span: uint8(math.MaxUint8 - low + oneIf(missingMoves)), moved: moved}
}

// byCategory moves one bin.
func (s *splitter) byCategory(cells []kernel.Sum, total kernel.Sum) (best split) {
	for bin, cell := range cells {
		if merit := s.penalty.Split(cell, total-cell); merit > best.gain {
			best = split{gain: merit, low: uint8(bin), moved: cell}
		}
	}
	return best
}

// bySet orders the categories by the values that they ask for, and moves the first or the last few.
// Those with few rows stay, since their place in that order is mostly chance.
func (s *splitter) bySet(cells []kernel.Sum, total kernel.Sum) split {
	type category struct {
		pull float32
		bin  uint8
	}
	var room [256]category
	smoothing := float32(s.tuning.smoothing * s.hessianScale)
	mean := float32(total.Gradient()) / (float32(total.Hessian()) + s.penalty.L2)
	ordered := room[:0]
	for bin, cell := range cells {
		if hessian := float32(cell.Hessian()); hessian >= smoothing {
			ordered = append(ordered, category{(float32(cell.Gradient()) - float32(mean*hessian)) / (hessian + smoothing), uint8(bin)})
		}
	}
	slices.SortFunc(ordered, func(a, b category) int { return cmp.Or(cmp.Compare(a.pull, b.pull), cmp.Compare(a.bin, b.bin)) })

	best := s.byCategory(cells, total)
	for range 2 {
		var sums [maxSet]kernel.Sum
		n := min(maxSet, (len(ordered)+1)/2)
		for i, c := range ordered[:n] {
			sums[i] = cells[c.bin]
		}
		if merit, cut := kernel.BestCut(sums[:n], 0, total, s.penalty); merit > best.gain {
			best = split{gain: merit, set: make([]uint8, cut+1), moved: kernel.Total(sums[:cut+1])}
			for i := range best.set {
				best.set[i] = ordered[i].bin
			}
			slices.Sort(best.set)
		}
		slices.Reverse(ordered)
	}
	return best
}
