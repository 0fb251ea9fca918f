package export

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/families/treesfamily"
	"github.com/gaggle/gaggle/internal/learn/predict"
	"github.com/gaggle/gaggle/internal/learn/trees"
	"github.com/gaggle/gaggle/model"
)

var edges = []float64{-1e99, -0.1, 0, 1e-320, 0.1, math.Nextafter(0.1, 1), 1e10 + 0.25}

const categories = 12

func treesModel(t *testing.T, all []trees.Tree) *model.Model {
	t.Helper()
	schema := &table.Schema{
		Version: 2, Label: "y", LabelPosition: 3, Width: 3, Labels: []string{"a", "b", "c"},
		Columns: []table.Column{{Name: "number", Position: 1, Scale: 1, Coded: true}, {Name: "text", Position: 2, Scale: 1, Coded: true}},
	}
	for code := range categories {
		schema.Columns[1].Values = append(schema.Columns[1].Values, fmt.Sprint("code ", code))
	}
	frame := trees.Frame{
		Classes: 3, Members: 2, Start: []float32{0.1, 0.2, 0.3},
		Columns: []trees.Binning{{Values: edges}, {Categorical: true, Values: []float64{1, 2, 3, 5, 8, 9}}},
	}
	made, err := trees.NewModel(frame, all)
	require.NoError(t, err)
	return model.FromParts(predict.Model{Schema: schema, Weights: treesfamily.Weights{Model: made}})
}

// madeUpTrees have splits of every form that a file can hold, and rows on each edge and just beside it.
func madeUpTrees(t *testing.T) (all []*exported) {
	random, forest := rand.New(rand.NewPCG(4, 0)), make([]trees.Tree, 120)
	for i := range forest {
		tree := trees.Tree{Values: []float32{random.Float32() / 4}}
		for range random.IntN(12) {
			move := trees.Move{Column: random.Uint32N(2), From: uint8(random.IntN(len(tree.Values))), To: uint8(len(tree.Values))}
			for range 1 + random.IntN(3) {
				move.Low, move.Span = uint8(random.IntN(10)), uint8(random.IntN(12)-8)
				tree.Moves = append(tree.Moves, move)
			}
			tree.Values = append(tree.Values, random.Float32()/4)
		}
		forest[i] = tree
	}

	numbers := []string{""}
	for _, edge := range edges {
		for _, x := range []float64{math.Nextafter(edge, math.Inf(-1)), edge, math.Nextafter(edge, math.Inf(1))} {
			numbers = append(numbers, strconv.FormatFloat(x, 'e', -1, 64))
		}
	}
	rows := [][]string{{"number", "text"}}
	for _, number := range numbers {
		for code := range categories + 1 {
			rows = append(rows, []string{number, fmt.Sprint("code ", code)})
		}
	}
	for _, some := range [][]trees.Tree{forest, nil} {
		path := filepath.Join(t.TempDir(), "model.npz")
		require.NoError(t, treesModel(t, some).Save(path))
		all = append(all, export(t, fmt.Sprint(len(some), " made-up trees"), path, rows))
	}
	return all
}

func TestBranchesThatJoinAreRefused(t *testing.T) {
	tree := trees.Tree{Values: make([]float32, 3), Moves: []trees.Move{{From: 0, To: 1, Low: 2}, {From: 0, To: 2, Low: 3}, {From: 1, To: 2, Column: 1}}}
	_, err := treesModel(t, []trees.Tree{tree, tree, tree, tree, tree, tree}).WriteONNX(io.Discard)
	require.ErrorContains(t, err, "branches")
}
