package autofamily

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gaggle/gaggle/internal/learn/families/treesfamily"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/internal/learn/trees"
	"github.com/gaggle/gaggle/ml"
)

type learner struct {
	setup  family.Setup
	rows   int
	recipe recipe
	trees  *treesfamily.Learner

	standing
	// states are the networks' as they train, and best their weights when the held-out loss was
	// lowest. Tasks share them, so they are replaced, never changed.
	states, best [][]float32

	scored scored
}

// standing is what changes from round to round, beside the trees and the weights.
type standing struct {
	// Layout is nil before the first round.
	Layout *layout `json:"layout"`
	// Loss is that of the best weights.
	Loss  float64 `json:"loss"`
	Decay float32 `json:"decay"`
	Blend blend   `json:"blend"`
}

func newLearner(setup family.Setup) (family.Learner, error) {
	l := &learner{setup: setup, standing: standing{Decay: firstDecay, Blend: evenBlend}}
	for _, rows := range setup.ShardRows {
		l.rows += rows
	}
	l.recipe = recipeFor(l.rows, setup.Features, setup.Classes)
	param.Rounds.Settle(setup.Values, usualRounds)
	param.Seed.Settle(setup.Values, int(setup.Seed))
	l.recipe.members = treesfamily.Ensemble.Settle(setup.Values, l.recipe.members)

	// Each part gets half of the limit on weights.
	forTrees := setup
	forTrees.Values, forTrees.MaxWeights = param.Values{}, setup.MaxWeights/2
	affordable := trees.Defaults(l.rows, make([]bool, setup.Features), setup.Classes).Members
	treesfamily.Ensemble.Settle(forTrees.Values, min(l.recipe.members, affordable))
	if err := family.CheckNetworks(2*l.recipe.members, setup.Features, l.recipe.hidden, setup.Outputs(), setup.MaxWeights); err != nil {
		return nil, err
	}
	var err error
	l.trees, err = treesfamily.NewLearner(forTrees)
	return l, err
}

func (l *learner) split() split {
	return split{Seed: l.setup.Seed, Members: l.recipe.members, HoldOut: l.trees.HoldsOut(), Target: l.setup.Target}
}

// Done is false, since the networks follow their schedule to its end.
func (l *learner) Done() bool { return false }

func (l *learner) Round(ctx context.Context, at ml.Position, exchange family.Exchange) error {
	train := l.trainInTurn
	if l.setup.Sites && l.Layout != nil {
		train = l.trainSideBySide
	}
	if err := train(ctx, at, exchange); err != nil {
		return err
	}
	if err := l.review(ctx, exchange); err != nil {
		return err
	}
	if l.Blend = evenBlend; at.Step+1 < at.Steps {
		return nil
	}
	return l.calibrate(ctx, exchange)
}

// trainInTurn begins with the trees, since the networks take their layout from the trees' first round.
func (l *learner) trainInTurn(ctx context.Context, at ml.Position, exchange family.Exchange) error {
	if err := l.growTrees(ctx, at, exchange); err != nil {
		return err
	}
	if l.Layout == nil {
		if err := l.startNetworks(ctx, exchange); err != nil {
			return err
		}
	}
	if l.setup.Sites {
		return l.descend(ctx, at, l.split(), exchange)
	}
	return l.teach(ctx, at, exchange)
}

// trainSideBySide lets the two parts wait for distant sites at the same time. Neither reads
// what the other writes, so the model is that of trainInTurn.
func (l *learner) trainSideBySide(ctx context.Context, at ml.Position, exchange family.Exchange) error {
	held := l.split() // It asks the trees, so it must come before they change.
	both, ctx := errgroup.WithContext(ctx)
	both.Go(func() (err error) {
		defer panicAsError(&err)
		return l.growTrees(ctx, at, exchange)
	})
	both.Go(func() (err error) {
		defer panicAsError(&err)
		return l.descend(ctx, at, held, exchange)
	})
	return both.Wait()
}

// panicAsError keeps one job's fault from ending the process, since the queue guards only the job's own
// goroutine. The error has the stack, which would otherwise be lost.
func panicAsError(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("a fault in gaggle: %v\n%s", cause, debug.Stack())
	}
}

// growTrees does this round's share of what the trees expect to have left, so that all rounds take about as long.
func (l *learner) growTrees(ctx context.Context, at ml.Position, exchange family.Exchange) error {
	before, roundsLeft := l.trees.Rounds(), max(1, at.Steps-at.Step)
	most := treeRounds * (at.Step + roundsLeft)
	for (l.trees.Rounds()-before)*roundsLeft < min(l.trees.ExpectedRounds(), most)-before && !l.trees.Done() {
		if err := l.trees.Round(ctx, at, forTrees(exchange)); err != nil {
			return err
		}
	}
	return nil
}

func (l *learner) startNetworks(ctx context.Context, exchange family.Exchange) error {
	frame := &l.trees.Model().Frame
	found, err := l.survey(ctx, exchange, frame.Columns)
	if err != nil {
		return err
	}
	if weights := 2 * l.recipe.members * found.Weights(); weights > l.setup.MaxWeights {
		return fmt.Errorf("%w: it needs room for %d weights, and the limit is %d; lower --ensemble or raise --max-weights", family.ErrTooLarge, weights, l.setup.MaxWeights)
	}
	scores := []float32{0}
	if found.Classes > 0 {
		scores = baseOf(frame)
	}
	l.Layout = found
	for member := range l.recipe.members {
		l.states = append(l.states, found.Start(seedFor(l.setup.Seed, 0)+uint64(member), scores))
	}
	return nil
}

// review keeps the networks' weights if they are the best so far. All members are judged together,
// since the rows that one holds out may be too few to tell.
func (l *learner) review(ctx context.Context, exchange family.Exchange) error {
	latest, length := make([][]float32, len(l.states)), l.Layout.Weights()
	for member, state := range l.states {
		latest[member] = slices.Clone(state[:length])
	}
	if !l.trees.HoldsOut() {
		l.best, l.Decay = latest, blindDecay
		return nil
	}
	v, err := l.judge(ctx, exchange, latest, nil, evenBlend)
	if err != nil {
		return err
	}
	if loss := v.losses[weightSteps]; l.best == nil || loss <= l.Loss {
		l.best, l.Loss = latest, loss
	} else {
		l.Decay = min(2*l.Decay, l.recipe.lastDecay)
	}
	return nil
}

func (l *learner) Weights() family.Weights {
	return newWeights(treesfamily.Weights{Model: l.trees.Model()}, l.Layout, l.best, l.Blend)
}

const learnerVersion = 1

// MarshalBinary returns the version and a record, whose numbers are the states and then the best weights.
func (l *learner) MarshalBinary() ([]byte, error) {
	ofTrees, err := l.trees.MarshalBinary()
	if err != nil {
		return nil, err
	}
	return appendRecord([]byte{learnerVersion}, &l.standing, ofTrees, slices.Concat(l.states, l.best)...)
}

// UnmarshalBinary refuses the state of another shape of job, and then leaves l as it was.
func (l *learner) UnmarshalBinary(b []byte) error {
	if len(b) == 0 || b[0] != learnerVersion {
		return fmt.Errorf("the saved auto model is not of version %d, which this gaggle reads", learnerVersion)
	}
	if err := l.restore(b[1:]); err != nil {
		return fmt.Errorf("cannot read the saved auto model: %w", err)
	}
	return nil
}

func (l *learner) restore(b []byte) error {
	var saved standing
	ofTrees, numbers, err := readRecord(b, &saved)
	if err != nil {
		return err
	}
	if err := saved.Blend.check(); err != nil {
		return err
	}
	var states, best [][]float32
	if found, members := saved.Layout, l.recipe.members; found != nil {
		if err := found.fits(l.setup.Features, l.setup.Classes); err != nil {
			return err
		}
		bestStart := max(0, len(numbers)-members*found.Weights())
		if states, err = divide(numbers[:bestStart], members, found.StateLength()); err != nil {
			return err
		}
		if best, err = divide(numbers[bestStart:], members, found.Weights()); err != nil {
			return err
		}
	} else if len(numbers) > 0 {
		return errors.New("it has weights for no network")
	}
	if err := l.trees.UnmarshalBinary(ofTrees); err != nil {
		return err
	}
	l.standing, l.states, l.best = saved, states, best
	return nil
}
