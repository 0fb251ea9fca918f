package autofamily

import (
	"context"
	"errors"
	"slices"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/mlp"
)

// A gradientTask takes the place of lessons at sites, and its answer is each network's gradient on
// some of a site's rows.
//
// A site may have one class only, or one end of a column. A network that trained there would unlearn
// the rest, and the mean of such networks is no better. Gradients add up to that of a pooled batch,
// however unlike the sites are. The price is an exchange for each step, so the steps are few and large.
type gradientTask struct {
	// The batch is at most one pass.
	assignment

	networks [][]float32
}

func (t *gradientTask) Kind() ml.Kind { return Kind }

func (t *gradientTask) NewDelta() *ml.Delta {
	return &ml.Delta{F32: make([]float32, len(t.networks)*len(t.networks[0]))}
}

func (t *gradientTask) Run(ctx context.Context, workers *ml.Workers, data ml.Block, shard int, answer *ml.Delta) error {
	// The gradient of a few rows shows them, so a small site takes more than its share and scales the sum down.
	const fewestRows = 32
	batch, members := t.assignment, make([]int, len(t.networks))
	batch.Passes = min(1, max(t.Passes, fewestRows/float64(max(1, data.Rows()))))
	for member := range members {
		members[member] = member
	}
	*answer = *t.NewDelta()
	return batch.forNetworks(ctx, workers, data, shard, members, func(member int, lesson mlp.Lesson, rows mlp.Rows) error {
		gradient := answer.F32[member*len(t.networks[0]):][:len(t.networks[0])]
		err := t.Layout.Gradient(ctx, workers, t.networks[member], lesson, rows, gradient)
		for i := range gradient {
			gradient[i] *= float32(t.Passes / batch.Passes)
		}
		return err
	})
}

func (t *gradientTask) AppendBinary(b []byte) ([]byte, error) {
	return appendRecord(append(b, taskVersion, gradientForm), t, nil, t.networks...)
}

func (t *gradientTask) decode(b []byte, maxWeights int) error {
	_, numbers, err := readRecord(b, t)
	if err != nil {
		return err
	}
	if t.Start < 0 || t.Start > 1 || t.Passes <= 0 || t.Passes > 1 {
		return errors.New("its batch is out of range")
	}
	t.networks, err = divideAmong(t.Layout, t.Split.Members, numbers, (*layout).Weights, maxWeights)
	return err
}

// descend is [learner.teach] for sites.
func (l *learner) descend(ctx context.Context, at ml.Position, held split, exchange family.Exchange) error {
	steps, rate := l.recipe.largeSteps(l.rows)
	states := make([][]float32, len(l.states))
	for member, state := range l.states {
		states[member] = slices.Clone(state)
	}
	all, passes := float32(max(at.Steps, at.Step+1)*steps), l.recipe.passes/float64(steps)
	for step := range steps {
		taken, scheduled := at.Round*steps+step, float32(at.Step*steps+step)
		start := float64(float64(taken) * passes)
		task := &gradientTask{assignment: assignment{
			Layout: l.Layout, Split: held, Start: start - float64(int(start)), Passes: passes,
			Lesson: mlp.Lesson{
				Seed: seedFor(l.setup.Seed, taken+1), Eta: rate, WeightDecay: l.Decay, Smoothing: l.recipe.smoothing,
				From: scheduled / all, To: (scheduled + 1) / all, Averaged: 3 * steps / 2,
			},
		}}
		for _, state := range states {
			task.networks = append(task.networks, slices.Clone(l.Layout.Latest(state)))
		}
		sums := task.NewDelta().F32
		err := ask(ctx, exchange, task, func(_, _ int, answer *ml.Delta) {
			for i, slope := range answer.F32 {
				sums[i] += slope
			}
		})
		if err != nil {
			return err
		}
		for member, state := range states {
			l.Layout.Step(state, task.Lesson, sums[member*len(task.networks[0]):][:len(task.networks[0])])
		}
	}
	l.states = states
	return nil
}
