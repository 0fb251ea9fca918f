package trees

import (
	"cmp"
	"slices"

	"github.com/gaggle/gaggle/internal/learn/trees/kernel"
)

// A sapling is a tree that is growing, on the learner's side.
type sapling struct {
	splitter
	// moves are shared with tasks, so they are only appended to.
	moves  []Move
	leaves []leaf
	// awaited are the pairs of leaves whose histograms the next level needs.
	awaited []pair
	// unused are histograms that are kept for their memory.
	unused [][]kernel.Sum
}

type leaf struct {
	sum kernel.Sum
	// step is the value that the rows ask for, in the units of the sum.
	step      float64
	histogram []kernel.Sum
}

// A pair is the two sides of a split. The shards sum only the lighter. The heavier holds the
// histogram from before the split, until the lighter's is taken from it. The root is both.
type pair struct{ lighter, heavier uint8 }

func (s *sapling) plant(with splitter) {
	s.splitter, s.moves, s.leaves, s.awaited = with, nil, append(s.leaves[:0], leaf{}), append(s.awaited[:0], pair{})
}

// receive adds a shard's histogram of an awaited leaf.
func (s *sapling) receive(leaf uint8, histogram []kernel.Sum) {
	l := &s.leaves[leaf]
	if l.histogram != nil {
		kernel.Add(l.histogram, histogram)
		return
	}
	if last := len(s.unused) - 1; last >= 0 {
		l.histogram, s.unused = s.unused[last], s.unused[:last]
	}
	l.histogram = append(l.histogram[:0], histogram...)
}

func (s *sapling) close(leaf uint8) {
	if l := &s.leaves[leaf]; l.histogram != nil {
		s.unused, l.histogram = append(s.unused, l.histogram), nil
	}
}

func (s *sapling) newLeaf(sum kernel.Sum, parentStep float64) leaf {
	gradient, hessian := float64(sum.Gradient()), float64(max(sum.Hessian(), 0))
	pull := float64(s.tuning.pull) * float64(s.hessianScale)
	return leaf{sum: sum, step: (float64(pull*parentStep) - gradient) / (hessian + float64(s.penalty.L2) + float64(pull))}
}

func (s *sapling) splittable(leaf uint8) bool {
	return s.leaves[leaf].sum.Hessian()/2 >= s.penalty.Least
}

// deepen splits the leaves whose histograms have come. After the last level it awaits no more.
func (s *sapling) deepen(level int, last bool) {
	type choice struct {
		split
		leaf uint8
	}
	var choices []choice
	for _, p := range s.awaited {
		sides := []uint8{p.lighter, p.heavier}
		if histogram := s.leaves[p.lighter].histogram; level == 0 {
			s.leaves[0], sides = s.newLeaf(kernel.Total(histogram[:s.plan.offsets[1]]), 0), sides[:1]
			s.leaves[0].histogram = histogram
		} else {
			kernel.Subtract(s.leaves[p.heavier].histogram, histogram)
		}
		for _, side := range sides {
			var found split
			if l := s.leaves[side]; s.splittable(side) {
				found = s.best(l.histogram, l.sum, level<<8|int(side))
			}
			if found.gain > 0 {
				choices = append(choices, choice{found, side})
			} else {
				s.close(side)
			}
		}
	}
	// The best come first, in case the tree runs out of leaves.
	slices.SortFunc(choices, func(a, b choice) int { return cmp.Or(cmp.Compare(b.gain, a.gain), cmp.Compare(a.leaf, b.leaf)) })
	last = last || len(s.leaves)+len(choices) >= MaxLeaves
	s.awaited = s.awaited[:0]
	for _, c := range choices {
		if len(s.leaves) == MaxLeaves {
			s.close(c.leaf)
		} else if p := s.divide(c.leaf, c.split); last || !s.splittable(p.heavier) {
			s.close(p.heavier)
		} else {
			s.awaited = append(s.awaited, p)
		}
	}
}

func (s *sapling) divide(from uint8, by split) pair {
	parent, to := s.leaves[from], uint8(len(s.leaves))
	s.moves = by.appendMoves(s.moves, from, to)
	s.leaves[from] = s.newLeaf(parent.sum-by.moved, parent.step)
	s.leaves = append(s.leaves, s.newLeaf(by.moved, parent.step))
	p := pair{to, from}
	if s.leaves[from].sum.Hessian() < by.moved.Hessian() {
		p = pair{from, to}
	}
	s.leaves[p.heavier].histogram = parent.histogram
	return p
}

// tree takes a share eta of each leaf's step. unit turns a step into a score.
func (s *sapling) tree(eta, unit float64) Tree {
	// Where a class is all but ruled out, the hessian is tiny and Newton's step far too long.
	longest := 8.0
	if s.plan.Classes == 0 {
		longest = maxValue
	}
	t := Tree{Moves: s.moves, Values: make([]float32, len(s.leaves))}
	for i, l := range s.leaves {
		t.Values[i] = float32(eta * min(max(l.step*unit, -longest), longest))
	}
	return t
}
