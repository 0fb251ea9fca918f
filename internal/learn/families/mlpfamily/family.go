// Package mlpfamily is the ReLU network, as a family.
package mlpfamily

import (
	"context"
	"io"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/mlp"
)

var (
	batch       = param.NewInteger("batch", "rows in a minibatch", 1, param.MaxWidth)
	momentum    = param.NewNumber("momentum", "momentum from round to round", 0, 0.999)
	smoothing   = param.NewNumber("smoothing", "label smoothing", 0, 0.9)
	weightDecay = param.NewNumber("weight_decay", "weight decay", 0, 1)
	noise       = param.NewNumber("noise", "noise added to the inputs in training, in standard deviations", 0, 10)
	ensemble    = param.NewInteger("ensemble", "models to train and average", 1, 64)
)

const regression = "mlp/regression"

var encoding = family.Encoding{Standardise: true, Regression: true, Shards: mlp.ShardCount, NewBuilder: newBuilder, Row: readRow}

// Family chooses nearly all of its defaults from the data.
var Family = family.Family{
	Name:        ml.MLP,
	Tag:         'm',
	FirstFormat: true,
	Abilities:   []string{regression, shortExchanges},
	Parameters: []param.Definition{
		param.Rounds.Definition,
		param.Epochs.Searched(""),
		param.Hidden.Searched("64,64/128,128/256,128,128/512,256"),
		param.Eta.Searched("0.05..1"),
		batch.Searched(""),
		momentum.Searched(""),
		smoothing.Searched(""),
		weightDecay.Searched("1e-5..1e-2"),
		noise.Searched("0..0.3"),
		ensemble.WithDefault(1),
		localSteps.Definition,
		param.Seed.Definition,
	},
	Check:       check,
	Scheduled:   true,
	Encoding:    encoding,
	NewLearner:  newLearner,
	DecodeTask:  decodeTask,
	ReadBlock:   func(r io.Reader, size int64) (ml.Block, error) { return mlp.ReadBlock(r, size) },
	LoadWeights: loadWeights,
}

func check(values param.Values) error {
	if eta := param.Eta.Given(values); eta != nil && *eta == 0 {
		return &param.Error{Name: param.Eta.Name, Cause: "must be above 0 for the mlp model"}
	}
	return nil
}

type learner struct {
	family.Averaging
	networks *mlp.Learner
	target   family.Target
	// exchanges is the number in a round. If there are several, the networks' own tasks have one epoch.
	exchanges int
}

func (l learner) Round(ctx context.Context, at ml.Position, exchange family.Exchange) error {
	if l.exchanges > 1 {
		return l.shortRound(ctx, at, exchange)
	}
	return l.Averaging.Round(ctx, at, exchange)
}

func (l learner) Weights() family.Weights { return WeightsOf(l.networks, l.target) }

// Score measures a regression as it will predict: in the label's units, and within its range.
func (l learner) Score(ctx context.Context, workers *ml.Workers, block ml.Block) (metric.Sums, error) {
	if l.target.IsNumber() {
		return encoding.MeasureOn(ctx, workers, l.Weights(), l.target, block)
	}
	return l.Averaging.Score(ctx, workers, block)
}

func newLearner(setup family.Setup) (family.Learner, error) {
	values := setup.Values
	recipe, err := withDefaults(mlp.Recipe{
		Hidden:      param.Hidden.Get(values),
		Rounds:      param.Rounds.Get(values),
		Epochs:      param.Epochs.Get(values),
		Batch:       batch.Get(values),
		Ensemble:    ensemble.Get(values),
		Eta:         param.Eta.Get(values),
		Momentum:    momentum.Given(values),
		Smoothing:   smoothing.Given(values),
		WeightDecay: weightDecay.Given(values),
		Noise:       noise.Given(values),
		Seed:        uint64(param.Seed.Settle(values, param.DefaultSeed)),
	}, setup)
	if err != nil {
		return nil, err
	}
	if err := family.CheckNetworks(recipe.Ensemble, setup.Features, recipe.Hidden, setup.Outputs(), setup.MaxWeights); err != nil {
		return nil, err
	}
	param.Hidden.Settle(values, recipe.Hidden)
	param.Rounds.Settle(values, recipe.Rounds)
	batch.Settle(values, recipe.Batch)
	ensemble.Settle(values, recipe.Ensemble)
	param.Eta.Settle(values, recipe.Eta)
	momentum.Settle(values, *recipe.Momentum)
	smoothing.Settle(values, *recipe.Smoothing)
	weightDecay.Settle(values, *recipe.WeightDecay)
	noise.Settle(values, *recipe.Noise)
	l := learner{Averaging: family.Averaging{Epochs: param.Epochs.Settle(values, recipe.Epochs)}, target: setup.Target}
	if l.exchanges = settleExchanges(recipe, setup); l.exchanges > 1 {
		recipe.Epochs = 1
	}
	if setup.Target.IsNumber() {
		l.networks, l.Ability = mlp.NewRegressionLearner(recipe, setup.Features), regression
	} else {
		l.networks = mlp.NewLearner(recipe, setup.Features, setup.Classes)
	}
	l.Learner = l.networks
	return l, nil
}

func decodeTask(b []byte, maxWeights int) (family.Task, error) {
	if len(b) > 0 && b[0] == partVersion {
		task, err := decodePartTask(b)
		if err != nil {
			return nil, err
		}
		return family.NewDeltaTask(task), family.CheckWeights(int64(task.Parameters()), maxWeights)
	}
	task, err := mlp.DecodeTask(b)
	if err != nil {
		return nil, err
	}
	return family.NewDeltaTask(task), family.CheckWeights(int64(task.Parameters()), maxWeights)
}
