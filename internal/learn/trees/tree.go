package trees

import (
	"slices"

	"github.com/gaggle/gaggle/internal/learn/trees/kernel"
)

const (
	// MaxLeaves lets a byte name a row's leaf.
	MaxLeaves = kernel.Nowhere
	// maxSet is the most categories that one split sends one way, and so the most moves that it takes.
	maxSet = 32
	// maxValue is far above any leaf's value.
	maxValue = 1e6
)

// A Move is one step of a tree.
type Move = kernel.Move

// A Tree is a list of moves. Every row starts in leaf 0, and gets the value of the leaf in which it
// ends. A split keeps one side in its leaf and moves the other to a new one, so a tree that is
// still growing is the beginning of the finished one.
type Tree struct {
	Moves  []Move
	Values []float32
}

// weights is what the tree counts towards the limit on a model's size.
func (t Tree) weights() int { return len(t.Moves) + len(t.Values) }

func (t Tree) valid(features int) bool {
	return len(t.Values) >= 1 && len(t.Values) <= MaxLeaves && validMoves(t.Moves, features, len(t.Values)) &&
		!slices.ContainsFunc(t.Values, func(v float32) bool { return !(-maxValue <= v && v <= maxValue) })
}

func validMoves(moves []Move, features, leaves int) bool {
	return !slices.ContainsFunc(moves, func(m Move) bool { return int64(m.Column) >= int64(features) || m.From >= m.To || int(m.To) >= leaves })
}

// addTo adds the tree's value to the scores of the rows from first on.
func (t Tree) addTo(scores []float32, rows *binned, first int, s *scratch) {
	leaves := s.leaves[:pad(len(scores))]
	clear(leaves)
	kernel.MoveRows(leaves, rows.bins[first:], rows.stride, t.Moves)
	copy(s.values[:], t.Values)
	kernel.AddValues(scores, leaves, &s.values)
}

func appendMoves(b []byte, moves []Move) []byte {
	b = appendInts(b, len(moves))
	for _, m := range moves {
		b = append(appendInts(b, int(m.Column)), m.From, m.To, m.Low, m.Span)
	}
	return b
}

func decodeMoves(d *decoder) []Move {
	moves := make([]Move, d.count(MaxLeaves*maxSet, 5))
	for i := range moves {
		column, b := d.upTo(maxFeatures), d.take(4)
		moves[i] = Move{Column: uint32(column), From: b[0], To: b[1], Low: b[2], Span: b[3]}
	}
	return moves
}

func (t Tree) append(b []byte) []byte {
	return appendFloat32s(appendInts(appendMoves(b, t.Moves), len(t.Values)), t.Values...)
}

func decodeTree(d *decoder, features int) Tree {
	t := Tree{Moves: decodeMoves(d), Values: make([]float32, d.count(MaxLeaves, 4))}
	for i := range t.Values {
		t.Values[i] = d.float32(maxValue)
	}
	d.require(t.valid(features))
	return t
}
