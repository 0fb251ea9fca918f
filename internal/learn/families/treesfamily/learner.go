package treesfamily

import (
	"context"
	"fmt"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/internal/learn/trees"
	"github.com/gaggle/gaggle/ml"
)

// A Learner grows a tree for each member and output in each round.
type Learner struct{ *trees.Learner }

// newLearner is for trees on their own, which have no other part to learn what they cannot.
func newLearner(setup family.Setup) (family.Learner, error) {
	const most = trees.MaxBins - 1
	for _, column := range setup.Schema.Columns {
		if len(column.Values) > most {
			setup.Log.Warn(fmt.Sprintf("column %d has %d categories, and trees tell apart only the commonest %d; --model auto learns from the others too",
				column.Position, len(column.Values), most))
		}
	}
	return NewLearner(setup)
}

// NewLearner settles each default in the setup's values.
func NewLearner(setup family.Setup) (*Learner, error) {
	rows, categorical := 0, make([]bool, setup.Features)
	for _, shardRows := range setup.ShardRows {
		rows += shardRows
	}
	for feature, codes := range setup.Categories {
		categorical[feature] = codes > 0
	}
	s, values := trees.Defaults(rows, categorical, setup.Classes), setup.Values
	s.Target, s.Seed, s.MaxWeights, s.Log, s.Workers = setup.Target, setup.Seed, setup.MaxWeights, setup.Log, setup.Workers
	param.Seed.Settle(values, int(setup.Seed))
	s.Eta, s.Depth, s.Bins = param.Eta.Settle(values, s.Eta), Depth.Settle(values, s.Depth), Bins.Settle(values, s.Bins)
	s.RowShare, s.ColumnShare = RowShare.Settle(values, s.RowShare), ColumnShare.Settle(values, s.ColumnShare)
	s.Members, s.Patience = Ensemble.Settle(values, s.Members), Patience.Settle(values, s.Patience)
	if s.Patience > 0 {
		param.Rounds.Settle(values, trees.MostRounds)
	} else {
		param.Rounds.Settle(values, trees.BlindRounds(s.Eta))
	}
	learner, err := trees.NewLearner(s)
	return &Learner{learner}, err
}

// Round makes an exchange for each level. The first also makes those that find the bins.
func (l *Learner) Round(ctx context.Context, _ ml.Position, exchange family.Exchange) error {
	return l.Learner.Round(ctx, exchange)
}

// Weights is the model so far.
func (l *Learner) Weights() family.Weights { return Weights{l.Model()} }
