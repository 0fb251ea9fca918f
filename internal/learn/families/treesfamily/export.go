package treesfamily

import (
	"errors"
	"math"
	"slices"

	"github.com/gaggle/gaggle/internal/base/onnx"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/trees"
)

// Export compares the features themselves, as doubles, with the bins' edges. So a row ends in the
// same leaves as in [trees.Model.Predict].
func (w Weights) Export(features onnx.Value) (onnx.Value, error) {
	var e treeExporter
	for _, column := range w.Columns {
		e.stretches = append(e.stretches, stretchesOf(column))
	}
	for i, tree := range w.Trees {
		if !e.addTree(tree, i%len(w.Start)) {
			return onnx.Value{}, errors.New("two branches of one of its trees join, which ONNX cannot describe")
		}
	}
	g := features.Graph()
	scores := e.forest.Sum(features, len(w.Start)).Div(g.Scalar(float64(w.Members))).Add(g.Floats(w.Start, len(w.Start)))
	switch w.Classes {
	case 0:
		return table.ExportRestored(w.Target, scores), nil
	case 2:
		scores = scores.Mul(g.Doubles([]float64{0, 1})) // The first class keeps the score 0.
	}
	// The trees' softmax lets no score fall further behind. That shows once a blend takes logarithms.
	const furthest = 40
	return scores.Sub(scores.ReduceMax()).Max(g.Scalar(-furthest)).Softmax(), nil
}

// A stretch is a feature's values above the stretch before, which are all in one bin.
type stretch struct {
	upTo float64
	bin  uint8
}

// stretchesOf covers all values. It treats the codes of categories as numbers, so that any split is a chain of thresholds.
func stretchesOf(column trees.Binning) (all []stretch) {
	if !column.Categorical {
		for i, edge := range column.Values {
			all = append(all, stretch{edge, uint8(i + 1)})
		}
		return append(all, stretch{math.Inf(1), uint8(len(all) + 1)})
	}
	const others = 1
	previous := -1.0
	for i, code := range column.Values {
		if code > previous+1 {
			all = append(all, stretch{code - 1, others})
		}
		all, previous = append(all, stretch{code, uint8(i + 2)}), code
	}
	return append(all, stretch{math.Inf(1), others})
}

// A treeExporter turns lists of moves into trees of tests.
type treeExporter struct {
	forest    onnx.Forest
	stretches [][]stretch

	// These are about the present tree. reached has the leaves that some split has moved rows to.
	values  []float32
	output  int
	reached [trees.MaxLeaves]bool
	joins   bool
}

// addTree reports whether the moves make a tree, as all do that training has made.
func (e *treeExporter) addTree(tree trees.Tree, output int) bool {
	e.values, e.output = tree.Values, output
	clear(e.reached[:])
	e.forest.StartTree()
	e.addBranch(0, tree.Moves)
	return !e.joins
}

// addBranch adds what the moves do with the rows that are in a leaf.
func (e *treeExporter) addBranch(leaf uint8, moves []trees.Move) onnx.Node {
	first := slices.IndexFunc(moves, func(m trees.Move) bool { return m.From == leaf })
	if first < 0 || e.joins {
		return e.forest.Leaf(e.output, e.values[leaf])
	}
	// A split by a set of categories is several moves in a row.
	move, moves := moves[first], moves[first:]
	var moved [256]bool
	for ; len(moves) > 0 && moves[0].From == leaf && moves[0].To == move.To && moves[0].Column == move.Column; moves = moves[1:] {
		for step := range int(moves[0].Span) + 1 {
			moved[moves[0].Low+uint8(step)] = true
		}
	}
	e.joins, e.reached[move.To] = e.reached[move.To], true

	// The tests' sides alternate, and a row that fails them all is on the other side than the last.
	thresholds, lastMoves := thresholdsOf(e.stretches[move.Column], &moved)
	last, other := leaf, move.To
	if lastMoves {
		last, other = other, last
	}
	tests := make([]onnx.Node, len(thresholds))
	for i, threshold := range thresholds {
		tests[i] = e.forest.AtMost(int(move.Column), threshold, i == len(tests)-1 && moved[0] == lastMoves)
	}
	ifFailed := e.addBranch(other, moves)
	sides := [2]onnx.Node{e.addBranch(last, moves), ifFailed}
	for i, test := range tests {
		e.forest.Send(test, sides[(len(tests)-1-i)%2])
	}
	return tests[0]
}

// thresholdsOf lists the values after which a split changes sides, and tells the side just below the last.
// If it parts only the missing values from the rest, the one threshold is infinity.
func thresholdsOf(all []stretch, moved *[256]bool) (thresholds []float64, lastMoves bool) {
	for i, s := range all {
		if i+1 < len(all) && moved[s.bin] != moved[all[i+1].bin] || i+1 == len(all) && thresholds == nil {
			thresholds, lastMoves = append(thresholds, s.upTo), moved[s.bin]
		}
	}
	return thresholds, lastMoves
}
