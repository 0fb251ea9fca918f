package treesfamily

import (
	"encoding/json"
	"errors"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/npz"
	"github.com/gaggle/gaggle/internal/learn/trees"
	"github.com/gaggle/gaggle/ml"
)

// Weights are trained trees. The names of their arrays all start with "trees_".
type Weights struct{ *trees.Model }

// A Manifest is the trees' part of a model file's.
type Manifest struct {
	Members int `json:"members"`
}

// Kind is [trees.Kind].
func (Weights) Kind() ml.Kind { return trees.Kind }

// Manifest returns a [Manifest].
func (w Weights) Manifest() any { return Manifest{w.Members} }

// arrays are lists laid end to end, with the length of each; docs/trees.md describes them.
type arrays struct {
	start                                       []float32
	binCounts, moveCounts, leafCounts, features []int32
	bins                                        []float64
	moves                                       []byte
	values                                      []float32
}

// moveBytes are a move's From, To, Low and Span.
const moveBytes = 4

// Store writes the arrays.
func (w Weights) Store(archive *npz.Writer) {
	var a arrays
	for _, column := range w.Columns {
		a.binCounts, a.bins = append(a.binCounts, int32(len(column.Values))), append(a.bins, column.Values...)
	}
	for _, tree := range w.Trees {
		a.moveCounts, a.leafCounts = append(a.moveCounts, int32(len(tree.Moves))), append(a.leafCounts, int32(len(tree.Values)))
		for _, m := range tree.Moves {
			a.features, a.moves = append(a.features, int32(m.Column)), append(a.moves, m.From, m.To, m.Low, m.Span)
		}
		a.values = append(a.values, tree.Values...)
	}
	npz.Put(archive, "trees_start", w.Start)
	npz.Put(archive, "trees_bin_counts", a.binCounts)
	npz.Put(archive, "trees_bins", a.bins)
	npz.Put(archive, "trees_move_counts", a.moveCounts)
	npz.Put(archive, "trees_features", a.features)
	npz.Put(archive, "trees_moves", a.moves)
	npz.Put(archive, "trees_leaf_counts", a.leafCounts)
	npz.Put(archive, "trees_values", a.values)
}

func loadWeights(archive *npz.Reader, text []byte, schema *table.Schema) (family.Weights, error) {
	var manifest Manifest
	if json.Unmarshal(text, &manifest) != nil {
		return nil, errors.New("its manifest is damaged")
	}
	return LoadWeights(archive, manifest, schema)
}

// LoadWeights is the inverse of [Weights.Store].
func LoadWeights(archive *npz.Reader, manifest Manifest, schema *table.Schema) (Weights, error) {
	var a arrays
	var err error
	get(archive, "trees_start", &a.start, &err)
	get(archive, "trees_bin_counts", &a.binCounts, &err)
	get(archive, "trees_bins", &a.bins, &err)
	get(archive, "trees_move_counts", &a.moveCounts, &err)
	get(archive, "trees_features", &a.features, &err)
	get(archive, "trees_moves", &a.moves, &err)
	get(archive, "trees_leaf_counts", &a.leafCounts, &err)
	get(archive, "trees_values", &a.values, &err)
	if err != nil {
		return Weights{}, err
	}

	errLengths := errors.New("the lengths of its trees' arrays do not agree")
	if len(a.moves) != moveBytes*len(a.features) || len(a.moveCounts) != len(a.leafCounts) {
		return Weights{}, errLengths
	}
	allMoves := make([]trees.Move, len(a.features))
	for i, feature := range a.features {
		m := a.moves[moveBytes*i:]
		allMoves[i] = trees.Move{Column: uint32(feature), From: m[0], To: m[1], Low: m[2], Span: m[3]}
	}
	categories := table.Categories(schema)
	bins, moves, values := divide(a.bins, a.binCounts), divide(allMoves, a.moveCounts), divide(a.values, a.leafCounts)
	if bins == nil || moves == nil || values == nil || len(bins) != len(categories) {
		return Weights{}, errLengths
	}

	frame := trees.Frame{Classes: len(schema.Labels), Members: manifest.Members, Start: a.start, Target: schema.Target}
	for feature, codes := range categories {
		frame.Columns = append(frame.Columns, trees.Binning{Categorical: codes > 0, Values: bins[feature]})
	}
	all := make([]trees.Tree, len(moves))
	for i := range all {
		all[i] = trees.Tree{Moves: moves[i], Values: values[i]}
	}
	model, err := trees.NewModel(frame, all)
	return Weights{model}, err
}

// get does nothing after an error.
func get[T npz.Element](archive *npz.Reader, name string, values *[]T, err *error) {
	if *err == nil {
		*values, _, *err = npz.Get[T](archive, name)
	}
}

// divide returns nil unless the lengths add up to that of all.
func divide[T any](all []T, lengths []int32) [][]T {
	lists := make([][]T, len(lengths))
	for i, length := range lengths {
		if length < 0 || int(length) > len(all) {
			return nil
		}
		lists[i], all = all[:length:length], all[length:]
	}
	if len(all) > 0 {
		return nil
	}
	return lists
}
