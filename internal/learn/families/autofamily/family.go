// Package autofamily is trees and networks together, with no settings to choose.
//
// Both parts are ensembles on the same blocks, and member m of each holds out the same fold of the
// rows. A round grows some more trees and takes every network a stretch further. The last round
// also calibrates the two parts and weighs them against each other, on the held-out rows.
package autofamily

import (
	"io"

	"github.com/gaggle/gaggle/internal/learn/families/treesfamily"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/internal/learn/trees"
	"github.com/gaggle/gaggle/ml"
)

// Kind is that of this family's blocks, tasks and models.
const Kind ml.Kind = "auto"

// Family takes only parameters that trade time for quality.
var Family = family.Family{
	Name: Kind,
	Tag:  'a',
	Parameters: []param.Definition{
		param.Rounds.WithDefault(usualRounds),
		treesfamily.Ensemble.Definition,
		param.Seed.Definition,
	},
	Check:       check,
	Scheduled:   true,
	Encoding:    encoding(),
	NewLearner:  newLearner,
	DecodeTask:  decodeTask,
	ReadBlock:   readBlock,
	LoadWeights: loadWeights,
}

func check(values param.Values) error {
	if values["follow"] != nil {
		return &param.Error{Name: "follow", Cause: "does not suit the auto model, whose trees need all the rows from the start"}
	}
	return nil
}

// A block is that of the trees, under this family's name.
type block struct{ *trees.Block }

func (block) Kind() ml.Kind { return Kind }

type builder struct{ trees.Builder }

func (b builder) Block() ml.Block { return block{b.Builder.Block().(*trees.Block)} }

func encoding() family.Encoding {
	e := treesfamily.Family.Encoding
	e.Shards = shardCount
	e.NewBuilder = func(features, rows int, _ family.Target) family.Builder {
		return builder{trees.NewBuilder(features, rows)}
	}
	e.Row = func(rows ml.Block, row int, _ family.Target, features []float64) family.Row {
		return rows.(block).Row(row, features)
	}
	return e
}

func readBlock(r io.Reader, size int64) (ml.Block, error) {
	rows, err := trees.ReadBlock(r, size)
	return block{rows}, err
}
