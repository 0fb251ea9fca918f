package trees

import (
	"math"
	"slices"
)

// walkRows is the most rows that are quicker to walk down the trees one by one, taking a step a
// level, than to sort together by every move of every tree.
const walkRows = 8

// walkWidth trees are walked side by side, so that the processor waits for many of their nodes at once.
const walkWidth = 64

// A node is a leaf's value, or a fork: the number of a test, and of the pair of nodes in its tree
// that the test chooses from. It has four bytes because a walk is as quick as its nodes fit the
// cache. No value up to maxValue has both of forkBits set in its exponent.
type node uint32

const (
	forkBits           = 3 << 29
	pairBits           = 9
	maxPairs, maxTests = 1 << pairBits, 1 << (29 - pairBits)
)

// A binSet has a bit for each bin.
type binSet [4]uint64

// A test asks whether a row's bin in a column is in a set.
type test struct {
	column uint32
	set    binSet
}

// A panel has up to 64 tests of one column, and their outcomes for each bin.
type panel struct {
	column, tests uint32
	passed        [256]uint64
}

// A walker is trees in the form that predicts one row soonest.
type walker struct {
	pairs  [][2]node
	panels []*panel
	// These have an entry for each tree. starts are places in pairs.
	roots  []node
	starts []uint32
	depths []int
}

// A walkerMaker finds the number of each test so far, and each column's latest panel.
type walkerMaker struct {
	walker
	numbers map[test]uint32
	open    map[uint32]int
}

// newWalker returns nil for trees that its nodes are too small for.
func newWalker(all []Tree) *walker {
	w := walkerMaker{numbers: map[test]uint32{}, open: map[uint32]int{}}
	for _, tree := range all {
		if w.add(tree); len(w.pairs)-int(w.starts[len(w.starts)-1]) > maxPairs || 64*len(w.panels) > maxTests {
			return nil
		}
	}
	// A row that has reached a leaf still looks at the first pair and the first panel.
	w.pairs, w.panels = append(w.pairs, [2]node{}), append(w.panels, new(panel))
	return new(w.walker)
}

// add goes through the moves backwards, keeping for each leaf the node that a row in it meets next.
func (w *walkerMaker) add(tree Tree) {
	var ahead [MaxLeaves]node
	var depth [MaxLeaves]int
	for leaf, value := range tree.Values {
		ahead[leaf] = node(math.Float32bits(value))
	}
	start, set := len(w.pairs), binSet{}
	for i, m := range slices.Backward(tree.Moves) {
		set.add(m)
		// A split of categories takes several moves, and is one fork.
		if before := tree.Moves[max(i-1, 0)]; i > 0 && before.Column == m.Column && before.From == m.From && before.To == m.To {
			continue
		}
		fork := forkBits | node(w.number(test{m.Column, set}))<<pairBits | node(len(w.pairs)-start)
		w.pairs = append(w.pairs, [2]node{ahead[m.From], ahead[m.To]})
		ahead[m.From], depth[m.From], set = fork, 1+max(depth[m.From], depth[m.To]), binSet{}
	}
	w.roots, w.starts, w.depths = append(w.roots, ahead[0]), append(w.starts, uint32(start)), append(w.depths, depth[0])
}

// add takes in a move's bins, which may run past the last to the first.
func (s *binSet) add(m Move) {
	for bin, left := m.Low, int(m.Span)+1; left > 0; {
		run := min(left, 64-int(bin%64))
		s[bin/64] |= math.MaxUint64 >> (64 - run) << (bin % 64)
		bin, left = bin+uint8(run), left-run
	}
}

func (w *walkerMaker) number(t test) uint32 {
	if number, known := w.numbers[t]; known {
		return number
	}
	at, known := w.open[t.column]
	if !known || w.panels[at].tests == 64 {
		at = len(w.panels)
		w.panels, w.open[t.column] = append(w.panels, &panel{column: t.column}), at
	}
	p := w.panels[at]
	for bin := range p.passed {
		p.passed[bin] |= t.set[bin/64] >> (bin % 64) & 1 << p.tests
	}
	w.numbers[t] = 64*uint32(at) + p.tests
	p.tests++
	return w.numbers[t]
}

// addTo adds every tree's value to one row's scores. It adds in the order of the trees, as
// [Tree.addTo] does, so the sums have the same bits.
func (w *walker) addTo(r *running, row int) {
	r.passed = resized(r.passed, len(w.panels))
	for i, p := range w.panels {
		r.passed[i] = p.passed[r.column(int(p.column))[row]]
	}
	scores, output := r.scores[row:], 0
	var room [walkWidth]node
	for first := 0; first < len(w.roots); first += walkWidth {
		nodes := room[:copy(room[:], w.roots[first:])]
		for range slices.Max(w.depths[first:][:len(nodes)]) {
			step(nodes, w.starts[first:], w.pairs, r.passed)
		}
		for _, leaf := range nodes {
			scores[output] += math.Float32frombits(uint32(leaf))
			if output += r.rows; output >= len(r.scores) {
				output = 0
			}
		}
	}
}

// step takes a row one node further in each of several trees. It has no branch, since none could be foreseen.
func step(nodes []node, starts []uint32, pairs [][2]node, passed []uint64) {
	starts = starts[:len(nodes)]
	for i, n := range nodes {
		isFork := -(n >> 30 & (n >> 29) & 1) // all ones, or none
		fork := uint32(n & isFork)
		test := fork >> pairBits % maxTests
		next := pairs[starts[i]+fork%maxPairs][passed[test/64]>>(test%64)&1]
		nodes[i] = next&isFork | n&^isFork
	}
}
