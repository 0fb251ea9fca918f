package coordinator

import (
	"fmt"
	"slices"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/work"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
	"github.com/gaggle/gaggle/ml/mlp"
)

// newLearner makes the untrained model, and returns p with every default filled in.
// This is the one place where the coordinator tells the models apart.
func (c *Coordinator) newLearner(p params.Params, data *dataset.Set) (ml.Learner, params.Params, error) {
	if p.Model == ml.MLP {
		return c.newMLP(p, data)
	}
	return c.newClassic(p, data)
}

func (c *Coordinator) newClassic(p params.Params, data *dataset.Set) (ml.Learner, params.Params, error) {
	p.Rounds = new(valueOr(p.Rounds, params.StandardRounds))
	p.Epochs = new(valueOr(p.Epochs, params.StandardEpochs))
	p.Eta = new(valueOr(p.Eta, params.StandardEta))
	if len(p.Hidden) == 0 {
		p.Hidden = []int{params.StandardHidden}
	}
	if p.Classes == 0 {
		p.Classes = max(data.Classes, params.StandardClasses)
		if fromTable := data.Shards[0].Path == "" || data.Schema.Sharded; fromTable {
			p.Classes = data.Classes
		}
	}
	if err := c.checkSize(1, data.Features, p.Hidden, p.Classes); err != nil {
		return nil, p, err
	}
	// Go nodes would refuse it, shard by shard.
	if err := work.CheckClassic(data.Features, p.Hidden[0], p.Classes, c.config.Dialer.Limits.Weights); err != nil {
		return nil, p, fmt.Errorf("%w: %w", ErrTooLarge, err)
	}
	weights := classic.InitialWeights(data.Features, p.Hidden[0], p.Classes)
	return classic.NewLearner(weights, *p.Eta, *p.Epochs), p, nil
}

func (c *Coordinator) newMLP(p params.Params, data *dataset.Set) (ml.Learner, params.Params, error) {
	p.Seed = new(valueOr(p.Seed, params.DefaultSeed))
	shardRows := make([]int, len(data.Shards))
	for i, shard := range data.Shards {
		shardRows[i] = rows(shard)
	}
	recipe := mlp.Recipe{
		Hidden:      p.Hidden,
		Rounds:      valueOr(p.Rounds, 0),
		Epochs:      valueOr(p.Epochs, 0),
		Batch:       p.Batch,
		Ensemble:    p.Ensemble,
		Eta:         valueOr(p.Eta, 0),
		Momentum:    p.Momentum,
		Smoothing:   p.Smoothing,
		WeightDecay: p.WeightDecay,
		Noise:       p.Noise,
		Seed:        uint64(*p.Seed),
	}.WithDefaults(data.Features, data.Classes, shardRows)
	if err := c.checkSize(recipe.Ensemble, data.Features, recipe.Hidden, data.Classes); err != nil {
		return nil, p, err
	}
	p.Rounds, p.Epochs = new(valueOr(p.Rounds, recipe.Rounds)), new(valueOr(p.Epochs, recipe.Epochs))
	p.Hidden, p.Batch, p.Ensemble, p.Eta = recipe.Hidden, recipe.Batch, recipe.Ensemble, &recipe.Eta
	p.Momentum, p.Smoothing, p.WeightDecay, p.Noise = recipe.Momentum, recipe.Smoothing, recipe.WeightDecay, recipe.Noise
	return mlp.NewLearner(recipe, data.Features, data.Classes), p, nil
}

// checkSize refuses a model before its memory is taken.
func (c *Coordinator) checkSize(copies, features int, hidden []int, classes int) error {
	// The count is a float, which hostile sizes cannot overflow.
	weights, inputs := 0.0, features
	for _, outputs := range slices.Concat(hidden, []int{classes}) {
		if outputs < 1 {
			return fmt.Errorf("a model needs at least 1 hidden unit and 1 class, not %d", outputs)
		}
		weights += float64(copies) * float64(inputs+1) * float64(outputs)
		inputs = outputs
	}
	if limit := c.config.Dialer.Limits.Weights; weights > float64(limit) {
		return fmt.Errorf("%w: it would have %.0f weights, and the limit is %d; make it smaller or raise --max-weights", ErrTooLarge, weights, limit)
	}
	return nil
}
