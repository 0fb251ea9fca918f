package autofamily

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/trees"
	"github.com/gaggle/gaggle/internal/learn/trees/kernel"
	"github.com/gaggle/gaggle/ml"
)

// A judgeTask measures members on the rows that they hold out. The answer is a verdict. Without
// trees, it has only the rows and the networks' own loss.
type judgeTask struct {
	Layout *layout `json:"layout"`
	Split  split   `json:"split"`
	Blend  blend   `json:"blend"`
	// Smoothing is that of the labels in the networks' own loss.
	Smoothing float64 `json:"smoothing"`
	// One row in Every is looked at.
	Every int `json:"every"`

	networks [][]float32
	trees    *trees.Model
}

// The networks' weight is tried at so many steps from 0 to 1, and is a half at evenStep.
const weightSteps, evenStep = 10, 5

// A verdict holds sums over rows. A loss is the log loss, or the squared error.
type verdict struct {
	rows float64
	// losses are those of the calibrated parts, at each weight of the networks.
	losses [weightSteps + 1]float64
	curves [parts]curve
	// unrest sums the square of each row's own slope of the loss by that weight, at a half.
	unrest float64
}

// A curve has the first and second derivatives of a part's loss by its slope and its shift. For a
// number, they are those of half the loss.
type curve struct{ slope, shift, slopeSlope, slopeShift, shiftShift float64 }

// fields lists the sums in the order of an answer.
func (v *verdict) fields() []*float64 {
	fields := []*float64{&v.rows, &v.unrest}
	for i := range v.losses {
		fields = append(fields, &v.losses[i])
	}
	for i := range v.curves {
		c := &v.curves[i]
		fields = append(fields, &c.slope, &c.shift, &c.slopeSlope, &c.slopeShift, &c.shiftShift)
	}
	return fields
}

func (t *judgeTask) Kind() ml.Kind { return Kind }

func (t *judgeTask) NewDelta() *ml.Delta {
	return &ml.Delta{F64: make([]float64, len(new(verdict).fields()))}
}

func (t *judgeTask) Run(ctx context.Context, workers *ml.Workers, data ml.Block, _ int, answer *ml.Delta) error {
	rows, err := blockOf(data, len(t.Layout.Columns))
	if err != nil {
		return err
	}
	var members errgroup.Group
	verdicts := make([]verdict, len(t.networks))
	for member := range verdicts {
		members.Go(func() error {
			return onThread(ctx, workers, func() error { return t.judge(ctx, &verdicts[member], rows, member) })
		})
	}
	err = members.Wait()
	*answer = *t.NewDelta()
	for member := range verdicts {
		for i, sum := range verdicts[member].fields() {
			answer.F64[i] += *sum
		}
	}
	return err
}

func (t *judgeTask) judge(ctx context.Context, v *verdict, rows block, member int) error {
	width, outputs := rows.Features(), t.Layout.outputs()
	size, network := batchSize(width, outputs), t.Layout.Predictor(t.networks[member])
	features, targets, predictions := make([]float64, size*width), make([]float64, 0, size), make([]float64, size*outputs)
	byNetwork, spare := make([]float32, size*outputs), make([]float32, outputs)
	var scaled, byTrees, base []float32
	var own *trees.Model
	if t.trees != nil {
		own, base = t.trees.Member(member), baseOf(&t.trees.Frame)
	}
	for row := 0; row < rows.Rows() && ctx.Err() == nil; {
		for targets = targets[:0]; row < rows.Rows() && len(targets) < size; row++ {
			if sampled(row, t.Every) && t.Split.holdsOut(member, rows.Hash(row)) {
				if target, ok := t.Split.targetOf(rows.Row(row, features[len(targets)*width:][:width]), t.Layout.Classes); ok {
					targets = append(targets, target)
				}
			}
		}
		n := len(targets)
		scaled = t.Layout.scale(scaled[:0], features[:n*width])
		network.Values(scaled, n, byNetwork)
		if own != nil {
			own.Predict(features, n, predictions)
			byTrees = appendScores(byTrees[:0], predictions[:n*outputs], own.Target)
		}
		v.rows += float64(n)
		for i, target := range targets {
			if scores := byNetwork[i*outputs:][:outputs]; own == nil {
				t.addNetwork(v, scores, target)
			} else {
				t.addRow(v, [parts][]float32{byTrees[i*outputs:][:outputs], scores}, base, target, spare)
			}
		}
	}
	return ctx.Err()
}

// batchSize is how many rows are predicted at once.
func batchSize(features, outputs int) int { return max(1, min(512, 1<<18/max(features, outputs))) }

// deciding is what the loss reads of a prediction: the probability of the right class, or the number.
func (t *judgeTask) deciding(prediction []float32, target float64) float32 {
	if t.Layout.Classes == 0 {
		return prediction[0]
	}
	return prediction[int(target)]
}

func (t *judgeTask) loss(deciding, target float64) float64 {
	if t.Layout.Classes == 0 {
		return float64((deciding - target) * (deciding - target))
	}
	return -kernel.Log(deciding)
}

// addNetwork takes a row that only a network has scored, and overwrites the scores.
func (t *judgeTask) addNetwork(v *verdict, scores []float32, target float64) {
	if t.Layout.Classes > 0 {
		softmax(scores)
	}
	v.losses[weightSteps] += float64((1 - t.Smoothing) * t.loss(float64(t.deciding(scores, target)), target))
	for class := 0; class < t.Layout.Classes && t.Smoothing > 0; class++ {
		v.losses[weightSteps] -= float64(t.Smoothing / float64(len(scores)) * kernel.Log(float64(scores[class])))
	}
}

// addRow works in prediction, which has the length of the scores.
func (t *judgeTask) addRow(v *verdict, scores [parts][]float32, base []float32, target float64, prediction []float32) {
	var deciding [parts]float32
	for i, p := range t.Blend {
		copy(prediction, scores[i])
		p.calibrate(prediction, base, t.Layout.Classes)
		if deciding[i] = t.deciding(prediction, target); t.Layout.Classes == 0 {
			v.curves[i].addNumber(float64(scores[i][0]), float64(prediction[0])-target)
		} else {
			v.curves[i].addClass(scores[i], base, prediction, int(target))
		}
	}
	var losses [weightSteps + 1]float64
	for step := range losses {
		losses[step] = t.loss(t.Blend.weighted(float64(step)/weightSteps).mix(deciding[ofTrees], deciding[ofNetworks]), target)
		v.losses[step] += losses[step]
	}
	slope := (losses[evenStep+1] - losses[evenStep-1]) * evenStep
	v.unrest += float64(slope * slope)
}

func (c *curve) addNumber(score, miss float64) {
	c.slope, c.shift = c.slope+float64(miss*score), c.shift+miss
	c.slopeSlope, c.slopeShift, c.shiftShift = c.slopeSlope+float64(score*score), c.slopeShift+score, c.shiftShift+1
}

// addClass takes means and covariances under the probabilities, which is what a softmax's derivatives are.
func (c *curve) addClass(scores, base, probabilities []float32, class int) {
	var score, shift float64
	for i, p := range probabilities {
		score, shift = score+float64(float64(p)*float64(scores[i])), shift+float64(float64(p)*float64(base[i]))
	}
	c.slope, c.shift = c.slope+score-float64(scores[class]), c.shift+shift-float64(base[class])
	for i, p := range probabilities {
		x, y := float64(scores[i])-score, float64(base[i])-shift
		c.slopeSlope += float64(float64(p) * x * x)
		c.slopeShift += float64(float64(p) * x * y)
		c.shiftShift += float64(float64(p) * y * y)
	}
}

func (t *judgeTask) AppendBinary(b []byte) ([]byte, error) {
	var model []byte
	if t.trees != nil {
		model = t.trees.Append(nil)
	}
	return appendRecord(append(b, taskVersion, judgeForm), t, model, t.networks...)
}

func (t *judgeTask) decode(b []byte, maxWeights int) error {
	model, numbers, err := readRecord(b, t)
	if err != nil {
		return err
	}
	if t.networks, err = divideAmong(t.Layout, t.Split.Members, numbers, (*layout).Weights, maxWeights); err != nil || len(model) == 0 {
		return err
	}
	if t.trees, err = trees.DecodeModel(model, maxWeights); err != nil {
		return err
	}
	if len(t.trees.Columns) != len(t.Layout.Columns) || t.trees.Classes != t.Layout.Classes || t.trees.Members < len(t.networks) {
		return errors.New("its trees do not fit its networks")
	}
	return t.Blend.check()
}

// judge asks for the verdict on some networks, and on as many of the trees' members unless those are nil.
func (l *learner) judge(ctx context.Context, exchange family.Exchange, networks [][]float32, model *trees.Model, mixed blend) (*verdict, error) {
	// More rows would take longer, and change little.
	const enoughRows, enoughScores = 100_000, 2_000_000
	task := &judgeTask{Layout: l.Layout, Split: l.split(), Blend: mixed, Smoothing: float64(l.recipe.smoothing), networks: networks, trees: model}
	task.Split.Members = len(networks)
	task.Every = 1 + l.rows/trees.Folds*len(networks)/min(enoughRows, enoughScores/l.Layout.outputs())
	total := new(verdict)
	return total, ask(ctx, exchange, task, func(_, _ int, answer *ml.Delta) {
		for i, sum := range total.fields() {
			*sum += answer.F64[i]
		}
	})
}
