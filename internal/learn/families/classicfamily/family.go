// Package classicfamily is the model that the Python nodes train, as a family.
package classicfamily

import (
	"fmt"
	"io"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
	"github.com/gaggle/gaggle/ml/mlp"
)

// The standard job, whose values are the family's defaults.
const (
	StandardRounds  = 25
	StandardEpochs  = 15
	StandardHidden  = 20
	StandardClasses = 26
	StandardEta     = 0.0001
)

var classes = param.NewInteger("classes", "outputs of the classic model, for labels 0 to N-1; left out, it covers the data's labels", 1, param.MaxWidth)

// Family is a linear network of one hidden layer, trained by gradient descent on whole shards.
var Family = family.Family{
	Name:        ml.Classic,
	Tag:         'c',
	FirstFormat: true,
	Parameters: []param.Definition{
		param.Rounds.WithDefault(StandardRounds),
		param.Epochs.WithDefault(StandardEpochs).Searched("5..50"),
		param.Hidden.WithDefault(StandardHidden).Searched("16..128"),
		classes.WithDefault(StandardClasses),
		param.Eta.WithDefault(StandardEta).Searched("2e-5..5e-4"),
	},
	Check: check,
	Encoding: family.Encoding{
		Verbatim: true, AsReleased: true,
		// 'gaggle split' writes these shards, and they are to suit an mlp as well.
		Shards: mlp.ShardCount,
		NewBuilder: func(features, _ int, _ family.Target) family.Builder {
			return builder{classic.NewBlockBuilder(features)}
		},
		Row: func(block ml.Block, row int, _ family.Target, features []float64) family.Row {
			return family.Row{Features: features, Target: float64(block.(*classic.Block).Row(row, features))}
		},
	},
	NewLearner:  newLearner,
	DecodeTask:  decodeTask,
	ReadBlock:   func(r io.Reader, size int64) (ml.Block, error) { return classic.ReadBlock(r, size) },
	LoadWeights: loadWeights,
}

func check(values param.Values) error {
	if len(param.Hidden.Get(values)) > 1 {
		return &param.Error{Name: param.Hidden.Name, Cause: "must be one size for the classic model, which has one hidden layer"}
	}
	return nil
}

type builder struct{ *classic.BlockBuilder }

func (b builder) Append(row family.Row) { b.BlockBuilder.Append(row.Features, int(row.Target)) }

func (b builder) Block() ml.Block { return b.BlockBuilder.Block() }

type learner struct {
	family.Averaging
	network *classic.Learner
}

func (l learner) Weights() family.Weights { return WeightsOf(l.network) }

func newLearner(setup family.Setup) (family.Learner, error) {
	values, usualClasses := setup.Values, setup.Classes
	if !setup.AllClasses {
		usualClasses = max(usualClasses, StandardClasses)
	}
	param.Rounds.Settle(values, StandardRounds)
	epochs, eta := param.Epochs.Settle(values, StandardEpochs), param.Eta.Settle(values, StandardEta)
	hidden, outputs := param.Hidden.Settle(values, []int{StandardHidden}), classes.Settle(values, usualClasses)
	if err := family.CheckNetworks(1, setup.Features, hidden, outputs, setup.MaxWeights); err != nil {
		return nil, err
	}
	// Go nodes would refuse it, shard by shard.
	if err := CheckSize(setup.Features, hidden[0], outputs, setup.MaxWeights); err != nil {
		return nil, fmt.Errorf("%w: %w", family.ErrTooLarge, err)
	}
	if setup.Classes > outputs {
		setup.Log.Warn(fmt.Sprintf("the model has %d classes, so it never predicts the data's higher labels", outputs))
	}
	network := classic.NewLearner(classic.InitialWeights(setup.Features, hidden[0], outputs), eta, epochs)
	return learner{family.Averaging{Learner: network, Epochs: epochs}, network}, nil
}

func decodeTask(b []byte, maxWeights int) (family.Task, error) {
	task, err := classic.DecodeTask(b)
	if err != nil {
		return nil, err
	}
	return family.NewDeltaTask(task), CheckSize(task.Weights.Features, task.Weights.Hidden, task.Weights.Classes, maxWeights)
}

// CheckSize is a node's refusal of a model that is beyond the limit on weights.
func CheckSize(features, hidden, classes, maxWeights int) error {
	// Training keeps a value for each unit and each row in hand, so a very wide model needs far
	// more memory than its weights do. A harmless width is allowed however low the limit is.
	const weightsPerUnit, harmlessWidth = 64, 1024
	if err := family.CheckWeights((int64(features)+1)*int64(hidden)+(int64(hidden)+1)*int64(classes), maxWeights); err != nil {
		return err
	}
	if widest, limit := max(hidden, classes), max(maxWeights/weightsPerUnit, harmlessWidth); widest > limit {
		return fmt.Errorf("a layer has %d units, and the limit is %d (1/%d of --max-weights)", widest, limit, weightsPerUnit)
	}
	return nil
}
