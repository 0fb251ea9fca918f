package trees

import (
	"context"
	"errors"
	"slices"

	"github.com/gaggle/gaggle/internal/learn/trees/kernel"
)

// A state is what one job has derived from one block.
type state struct {
	running
	plan *plan
	keys []uint32
	// targets are classes, or numbers on the scale of the scores.
	targets []float32
	round   int
	bound   float32

	// The rest belongs to the round under way.

	measured *measure
	// With more than two classes, a probability is e^(score − shift) × factor. Each has all rows for each member.
	shifts, factors []float32
	// sortings are for the round's trees from firstTree on.
	firstTree int
	sortings  []sorting
	// spare is memory for the histograms of helping threads.
	spare []kernel.Sum
}

// A sorting has the rows' sums for a tree that is growing, and their leaves after some of its moves.
type sorting struct {
	sums   []kernel.Sum
	leaves []uint8
	moves  []Move
	// started is false if the slices hold nothing but memory.
	started bool
}

func stateBytes(p *plan, rows int) int {
	return kernel.Reach + rows*(len(p.Columns)+8+8*p.Members+4*p.width()+9*p.wave())
}

func newState(ctx context.Context, c crew, p *plan, block *Block) (*state, error) {
	s := &state{plan: p, bound: p.firstBound(), keys: make([]uint32, block.Rows()), targets: make([]float32, block.Rows())}
	if err := s.bin(ctx, c, &p.Frame, block); err != nil {
		return nil, err
	}
	for row, target := range block.targets {
		if p.Classes == 0 {
			target = p.Target.Standardised(target)
		}
		s.keys[row], s.targets[row] = rowKey(block.hashes[row], p.seed), float32(target)
	}
	return s, nil
}

var errOtherTrees = errors.New("the task's trees do not fit its plan")

// add ends a round. An abridged task could not be checked against its plan before.
func (s *state) add(c crew, r round) error {
	if len(r.trees) != s.plan.width() || slices.ContainsFunc(r.trees, func(t Tree) bool { return !validMoves(t.Moves, len(s.plan.Columns), MaxLeaves) }) {
		return errOtherTrees
	}
	s.advance(c, r.trees)
	s.round, s.bound, s.measured = s.round+1, r.bound, nil
	s.forgetSortings()
	return nil
}

func (s *state) forgetSortings() {
	for i := range s.sortings {
		s.sortings[i].started = false
	}
}

// start gives the rows their sums for a tree, and puts them in its root. It does one chunk.
func (s *state) start(into *sorting, tree, first, end int, scratch *scratch) {
	predictions := s.scoresOf(tree)[first:end]
	switch buffer := scratch.floats[:end-first]; {
	case s.plan.Classes > 2:
		at := tree/s.plan.Classes*s.rows + first
		powers(buffer, predictions, s.shifts[at:])
		for i, factor := range s.factors[at:][:len(buffer)] {
			buffer[i] = min(buffer[i]*factor, 1)
		}
		predictions = buffer
	case s.plan.Classes > 0:
		kernel.Logistic(buffer, predictions)
		predictions = buffer
	}
	rounding := s.plan.rounding(s.round, tree, s.bound)
	kernel.Gradients(into.sums[first:end], into.leaves[first:], predictions, s.targets[first:], s.keys[first:], &rounding)
}

// powers sets each to e^(score − shift).
func powers(each, scores, shifts []float32) {
	scores, shifts = scores[:len(each)], shifts[:len(each)]
	for i := range each {
		each[i] = scores[i] - shifts[i]
	}
	kernel.Exp(each)
}
