package autofamily

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/mlp"
)

// A lessonTask has each shard train some of the networks. The answer is their new states.
//
// Shards and networks are both dealt into Groups, and at each hop a group of networks moves on to
// the next group of shards. After as many hops as groups, every network has met every shard, while
// all shards were busy. Only where shards outnumber the networks does a network train on several at
// once, and its states are then averaged.
type lessonTask struct {
	assignment
	Groups int `json:"groups"`
	Hop    int `json:"hop"`

	states [][]float32
}

// An assignment says what the networks do with a shard's rows.
type assignment struct {
	Layout *layout    `json:"layout"`
	Split  split      `json:"split"`
	Lesson mlp.Lesson `json:"lesson"`
	// A network goes through its rows of a shard in circles. Of these, it now makes Passes, from the share Start of one on.
	Start  float64 `json:"start"`
	Passes float64 `json:"passes"`
}

// maxPasses is far more than any recipe has in a round.
const maxPasses = 16

// members lists the networks that a shard trains.
func (t *lessonTask) members(shard int) (members []int) {
	for member := (shard%t.Groups + t.Groups + t.Hop) % t.Groups; member < len(t.states); member += t.Groups {
		members = append(members, member)
	}
	return members
}

func (t *lessonTask) Kind() ml.Kind { return Kind }

// NewDelta has room for the largest group.
func (t *lessonTask) NewDelta() *ml.Delta {
	return &ml.Delta{F32: make([]float32, (len(t.states)+t.Groups-1)/t.Groups*len(t.states[0]))}
}

func (t *lessonTask) Run(ctx context.Context, workers *ml.Workers, data ml.Block, shard int, answer *ml.Delta) error {
	*answer = *t.NewDelta()
	members := t.members(shard)
	return t.forNetworks(ctx, workers, data, shard, members, func(member int, lesson mlp.Lesson, rows mlp.Rows) error {
		state := answer.F32[slices.Index(members, member)*len(t.states[0]):][:len(t.states[0])]
		copy(state, t.states[member])
		return t.Layout.Train(ctx, workers, state, lesson, rows)
	})
}

// forNetworks calls do for some networks at once, each with a seed and rows of its own.
func (a assignment) forNetworks(ctx context.Context, workers *ml.Workers, data ml.Block, shard int, members []int, do func(member int, lesson mlp.Lesson, rows mlp.Rows) error) error {
	all, err := blockOf(data, len(a.Layout.Columns))
	if err != nil {
		return err
	}
	var networks errgroup.Group
	networks.SetLimit(workers.Threads() + 1) // Each holds a copy of its rows.
	for _, member := range members {
		networks.Go(func() error {
			var rows mlp.Rows
			if err := onThread(ctx, workers, func() error { rows = a.Layout.gather(all, a.Split, member, a.Start, a.Passes); return nil }); err != nil {
				return err
			}
			lesson := a.Lesson
			lesson.Seed += uint64(shard*maxMembers + member)
			return do(member, lesson, rows)
		})
	}
	return networks.Wait()
}

// gather copies the rows of a network's lesson. The block has them by column, which would be slow to read in a random order.
func (l *layout) gather(rows block, s split, member int, start, passes float64) mlp.Rows {
	width, all := rows.Features(), rows.Rows()
	first, end := int(start*float64(all)), int((start+passes)*float64(all))
	distinct := min(end-first, all)
	scaled, targets, features := make([]float32, 0, distinct*width), make([]float64, 0, distinct), make([]float64, width)
	for i := range distinct {
		if at := (first + i) % all; !s.holdsOut(member, rows.Hash(at)) {
			if target, ok := s.targetOf(rows.Row(at, features), l.Classes); ok {
				scaled, targets = l.scale(scaled, features), append(targets, target)
			}
		}
	}
	return mlp.Rows{Count: int(float64(len(targets)) * max(1, passes)), Read: func(i int, features []float32) float64 {
		i %= len(targets)
		copy(features, scaled[i*width:])
		return targets[i]
	}}
}

func (t *lessonTask) AppendBinary(b []byte) ([]byte, error) {
	return appendRecord(append(b, taskVersion, lessonForm), t, nil, t.states...)
}

func (t *lessonTask) decode(b []byte, maxWeights int) error {
	_, numbers, err := readRecord(b, t)
	if err != nil {
		return err
	}
	if t.states, err = divideAmong(t.Layout, t.Split.Members, numbers, (*layout).StateLength, maxWeights); err != nil {
		return err
	}
	if t.Groups < 1 || t.Groups > len(t.states) || t.Hop < 0 || t.Hop >= t.Groups || t.Start < 0 || t.Start > 1 || t.Passes < 0 || t.Passes > maxPasses {
		return errors.New("its groups or its passes are out of range")
	}
	return nil
}

// divideAmong checks a layout that may come from anyone, and then divides the numbers by it.
func divideAmong(l *layout, members int, numbers []float32, each func(*layout) int, maxWeights int) ([][]float32, error) {
	if l == nil {
		return nil, errors.New("it has no networks")
	}
	if err := l.check(); err != nil {
		return nil, err
	}
	networks, err := divide(numbers, members, each(l))
	if err != nil {
		return nil, err
	}
	return networks, family.CheckWeights(int64(members)*int64(l.Weights()), maxWeights)
}

// teach takes every network through one round.
func (l *learner) teach(ctx context.Context, at ml.Position, exchange family.Exchange) error {
	shards := len(l.setup.ShardRows)
	groups, steps := min(shards, len(l.states)), max(at.Steps, at.Step+1)
	passes := float64(float64(at.Round) * l.recipe.passes)
	for hop := range groups {
		task := &lessonTask{Groups: groups, Hop: hop, states: l.states, assignment: assignment{
			Layout: l.Layout, Split: l.split(), Start: passes - float64(int(passes)), Passes: l.recipe.passes,
			Lesson: mlp.Lesson{
				Seed: seedFor(l.setup.Seed, at.Round+1), Batch: batchRows, Eta: eta, WeightDecay: l.Decay, Smoothing: l.recipe.smoothing,
				From: float32(at.Step*groups+hop) / float32(steps*groups), To: float32(at.Step*groups+hop+1) / float32(steps*groups),
				// The running mean reaches back over a round and a half.
				Averaged: int(1.5 * l.recipe.passes * float64(l.rows*groups/shards) / batchRows),
			},
		}}
		means, weights := make([][]float32, len(l.states)), make([]int, len(l.states))
		err := ask(ctx, exchange, task, func(shard, rows int, answer *ml.Delta) {
			for i, member := range task.members(shard) {
				state := answer.F32[i*len(l.states[0]):][:len(l.states[0])]
				weights[member] += max(rows, 1)
				means[member] = addToMean(means[member], state, float32(max(rows, 1))/float32(weights[member]))
			}
		})
		if err != nil {
			return err
		}
		l.states = means
	}
	return nil
}

// addToMean gives values their share in a mean, which may be nil.
func addToMean(mean, values []float32, share float32) []float32 {
	if mean == nil {
		return append(mean, values...)
	}
	for i, value := range values {
		mean[i] = float32((1-share)*mean[i]) + float32(share*value)
	}
	return mean
}

// seedFor leaves room after each round's seed for those of all shards and members. Round 0 is the start.
func seedFor(seed uint64, round int) uint64 { return seed*0x9e3779b97f4a7c15 + uint64(round)<<32 }
