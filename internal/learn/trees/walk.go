package trees

import "slices"

// walkRows is the most rows that are quicker to walk down the trees one by one, taking a step a
// level, than to sort together by every move of every tree.
const walkRows = 8

// walkWidth trees are walked side by side, so that the processor waits for many of their forks at once.
const walkWidth = 64

// A binSet has a bit for each bin.
type binSet [4]uint64

// A fork sends a row on to next[1] if its bin is in the set, and else to next[0]. A leaf is a fork that leads to itself.
type fork struct {
	column, set uint32
	next        [2]uint32
}

// A walker is trees in the form that predicts one row soonest.
type walker struct {
	forks []fork
	sets  []binSet
	// values has a place for each fork, and is filled for the leaves.
	values []float32
	// roots and depths have an entry for each tree.
	roots  []uint32
	depths []int
}

func newWalker(all []Tree) *walker {
	w, sets := &walker{sets: []binSet{{}}}, map[binSet]uint32{{}: 0}
	for _, tree := range all {
		w.add(tree, sets)
	}
	return w
}

// add goes through the moves backwards, keeping for each leaf the fork that a row in it meets next.
func (w *walker) add(tree Tree, sets map[binSet]uint32) {
	var ahead [MaxLeaves]uint32
	var depth [MaxLeaves]int
	for leaf, value := range tree.Values {
		at := uint32(len(w.forks))
		w.forks, w.values, ahead[leaf] = append(w.forks, fork{next: [2]uint32{at, at}}), append(w.values, value), at
	}
	var set binSet
	for i, m := range slices.Backward(tree.Moves) {
		for offset := range int(m.Span) + 1 {
			bin := m.Low + uint8(offset)
			set[bin/64] |= 1 << (bin % 64)
		}
		// A split of categories takes several moves, and is one fork.
		if before := tree.Moves[max(i-1, 0)]; i > 0 && before.Column == m.Column && before.From == m.From && before.To == m.To {
			continue
		}
		index, known := sets[set]
		if !known {
			index = uint32(len(w.sets))
			w.sets, sets[set] = append(w.sets, set), index
		}
		w.forks, w.values = append(w.forks, fork{m.Column, index, [2]uint32{ahead[m.From], ahead[m.To]}}), append(w.values, 0)
		ahead[m.From], depth[m.From], set = uint32(len(w.forks)-1), 1+max(depth[m.From], depth[m.To]), binSet{}
	}
	w.roots, w.depths = append(w.roots, ahead[0]), append(w.depths, depth[0])
}

// addTo adds every tree's value to one row's scores. It adds in the order of the trees, as
// [Tree.addTo] does, so the sums have the same bits.
func (w *walker) addTo(r *running, row int) {
	bins, scores, output := r.bins[row:], r.scores[row:], 0
	var room [walkWidth]uint32
	for first := 0; first < len(w.roots); first += walkWidth {
		places := room[:copy(room[:], w.roots[first:])]
		for range slices.Max(w.depths[first:][:len(places)]) {
			step(places, w.forks, w.sets, bins, r.stride)
		}
		for _, leaf := range places {
			scores[output] += w.values[leaf]
			if output += r.rows; output >= len(r.scores) {
				output = 0
			}
		}
	}
}

// step takes a row one fork further in each of several trees.
func step(places []uint32, forks []fork, sets []binSet, bins []uint8, stride int) {
	for i, at := range places {
		f := &forks[at]
		bin := bins[int(f.column)*stride]
		places[i] = f.next[sets[f.set][bin/64]>>(bin%64)&1]
	}
}
