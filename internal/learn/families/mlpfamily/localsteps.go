package mlpfamily

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/mlp"
)

// Shards that are unlike each other pull a network in different directions, and the mean of long pulls
// is a poor step. The cure is to cut each round into shorter exchanges.

const shortExchanges = "mlp/local_steps"

var localSteps = param.NewInteger("local_steps", "about the most steps that a shard takes between two averages; a whole round's, unless sites are unlike", 1, math.MaxInt32)

// roundSteps is what a typical shard takes in a round. Shards count by their rows, as they do in the average.
func roundSteps(recipe mlp.Recipe, shardRows []int) int {
	var rows, squares float64
	for _, n := range shardRows {
		rows, squares = rows+float64(n), squares+float64(float64(n)*float64(n))
	}
	return int(min(math.Ceil(squares/max(rows, 1)/float64(recipe.Batch))*float64(recipe.Epochs), math.MaxInt32))
}

// settleExchanges returns how many a round has. It shortens those of unlike sites, whose rows cannot be
// dealt out anew. A folder's can, and its model must stay the one that it has always had.
func settleExchanges(recipe mlp.Recipe, setup family.Setup) int {
	const usualSteps, usualMost = 12, 16
	steps := roundSteps(recipe, setup.ShardRows)
	short := max(usualSteps, (steps+usualMost-1)/usualMost)
	switch {
	case localSteps.Given(setup.Values) != nil, steps <= short, setup.Table && !setup.Sites, setup.Unlike == nil || !setup.Unlike():
	case setup.Sites:
		localSteps.Settle(setup.Values, short)
		setup.Log.Info(fmt.Sprintf("the sites are unlike each other, so their networks are averaged after about %d steps and not %d; --local-steps chooses otherwise", short, steps))
	default:
		setup.Log.Warn(fmt.Sprintf("the shards are unlike each other, as those of sorted rows are, and their average will learn poorly; "+
			"shuffle the rows among them, as 'gaggle split' does, or give --local-steps %d", short))
	}
	if most := localSteps.Get(setup.Values); most > 0 {
		// A shard of a few rows goes through them more than once in a part.
		if parts := (steps + most - 1) / most; parts > 1 && recipe.Epochs <= mostExchanges {
			return min(max(parts, (recipe.Epochs+mostPartEpochs-1)/mostPartEpochs), mostExchanges)
		}
	}
	return 1
}

const mostExchanges = 1 << 16

// shortRound is [family.Averaging.Round] in so many exchanges.
func (l learner) shortRound(ctx context.Context, at ml.Position, exchange family.Exchange) error {
	for part := range l.exchanges {
		whole := l.networks.Task(ml.Position{Round: at.Round*l.exchanges + part, Step: at.Step*l.exchanges + part, Steps: at.Steps * l.exchanges})
		task := family.NewDeltaTask(&partTask{whole.(*mlp.Task), partOfRound{uint32(part), uint32(l.exchanges), uint32(l.Epochs), uint32(at.Round)}})
		if err := l.Fold(ctx, task.Needing(shortExchanges), exchange); err != nil {
			return err
		}
	}
	return nil
}

// partVersion starts the binary form of a partTask. The mlp's own tasks start with 1 or 2.
const partVersion = 0x81

// A partTask is a task of one epoch, run on the rows that one part of a round visits.
type partTask struct {
	*mlp.Task
	partOfRound
}

// partOfRound is written to the binary form as it stands. The round makes Epochs passes in all.
type partOfRound struct{ Part, Parts, Epochs, Round uint32 }

func (t *partTask) Run(ctx context.Context, workers *ml.Workers, data ml.Block, shard int, delta *ml.Delta) error {
	whole, ok := data.(*mlp.Block)
	if !ok || whole.Rows() == 0 {
		return t.Task.Run(ctx, workers, data, shard, delta) // It has the words for that.
	}
	if part := t.rowsOf(whole); part.Rows() > 0 {
		return t.Task.Run(ctx, workers, part, shard, delta)
	}
	*delta = *t.NewDelta() // The shard has fewer rows than the round has parts.
	return nil
}

// rowsOf walks through the block in strides of the golden ratio, so that each part of a sorted shard is a fair sample.
func (p partOfRound) rowsOf(whole *mlp.Block) *mlp.Block {
	rows := uint64(whole.Rows())
	stride := uint64(float64(rows)/math.Phi) + 1
	for new(big.Int).GCD(nil, nil, new(big.Int).SetUint64(stride), new(big.Int).SetUint64(rows)).Uint64() != 1 {
		stride++
	}
	visits := rows * uint64(p.Epochs)
	first, end := visits*uint64(p.Part)/uint64(p.Parts), visits*uint64(p.Part+1)/uint64(p.Parts)
	x, labels, targets := make([]float32, 0, int(end-first)*whole.Features()), []int32{}, []float32{}
	for visit := first; visit < end; visit++ {
		// Each round starts elsewhere, so that its parts have other rows.
		row := int((visit + uint64(p.Round)*stride) % rows * stride % rows)
		features, label := whole.Row(row)
		if x = append(x, features...); whole.Targets() != nil {
			targets = append(targets, whole.Targets()[row])
		} else {
			labels = append(labels, label)
		}
	}
	if whole.Targets() != nil {
		return mlp.NewRegressionBlock(whole.Features(), x, targets)
	}
	return mlp.NewBlock(whole.Features(), x, labels)
}

func (t *partTask) From(change func(*ml.Delta)) ml.Task {
	return &partTask{t.Task.From(change).(*mlp.Task), t.partOfRound}
}

func (t *partTask) AppendBinary(b []byte) ([]byte, error) {
	b, err := binary.Append(append(b, partVersion), binary.LittleEndian, t.partOfRound)
	if err != nil {
		return nil, err
	}
	return t.Task.AppendBinary(b)
}

// mostPartEpochs bounds the copy of a shard's rows that one part takes.
const mostPartEpochs = 4

func decodePartTask(b []byte) (t *partTask, err error) {
	t = new(partTask)
	n, err := binary.Decode(b[1:], binary.LittleEndian, &t.partOfRound)
	if err != nil || t.Part >= t.Parts || t.Parts > mostExchanges || t.Epochs > mostPartEpochs*t.Parts {
		return nil, errors.New("the mlp task cannot be read: its part of the round is malformed")
	}
	t.Task, err = mlp.DecodeTask(b[1+n:])
	return t, err
}
