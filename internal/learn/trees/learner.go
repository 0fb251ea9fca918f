package trees

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/trees/kernel"
)

// A Learner holds the trees between rounds. It is not safe for concurrent use.
type Learner struct {
	settings Settings
	// past has no plan before the first round.
	past history
	// best is the number of rounds after which the held-out loss was lowest.
	best int
	// Once the learner is done, the model has only the first kept rounds.
	done bool
	kept int

	saplings []sapling
	scored   scored
}

// NewLearner needs settings whose defaults are filled in.
func NewLearner(settings Settings) (*Learner, error) {
	switch features := len(settings.Categorical); {
	case features < 1 || features > maxFeatures:
		return nil, fmt.Errorf("trees take from 1 to %d features, not %d", maxFeatures, features)
	case settings.Classes > MaxClasses:
		return nil, fmt.Errorf("trees take up to %d classes, not %d", MaxClasses, settings.Classes)
	}
	return &Learner{settings: settings}, nil
}

// Round grows a tree for each member and output. After an error the learner is as it was.
func (l *Learner) Round(ctx context.Context, exchange family.Exchange) error {
	if l.done {
		return nil
	}
	if l.past.plan == nil {
		p, err := l.makePlan(ctx, exchange)
		if err != nil {
			return err
		}
		l.past = newHistory([]byte{learnerVersion}, p)
	}
	r, err := l.grow(ctx, exchange)
	if err != nil {
		return err
	}
	weights := l.past.weights
	for _, tree := range r.trees {
		weights += tree.weights()
	}
	if weights <= l.settings.MaxWeights {
		l.past.add(r)
		l.review(l.past.length() - 1)
		return nil
	}
	if l.past.length() == 0 {
		return fmt.Errorf("%w: one round of trees has %d weights, and the limit is %d; make it smaller or raise --max-weights", family.ErrTooLarge, weights, l.settings.MaxWeights)
	}
	l.settings.Log.Warn(fmt.Sprintf("the trees stop after %d rounds, at the limit of %d weights; raise --max-weights or --eta to get further", l.past.length(), l.settings.MaxWeights))
	l.done, l.kept = true, l.past.length()
	return nil
}

// review takes in the loss that was measured after so many rounds, and may end the training.
func (l *Learner) review(rounds int) {
	// A table that can be fitted exactly gains a little for ever.
	const leastGain = 1e-5
	all, patience := l.past.rounds, l.settings.Patience
	if all[rounds].loss < all[l.best].loss-float64(leastGain*all[0].loss) {
		l.best = rounds
	}
	switch {
	case patience == 0:
	case !l.past.plan.holdOut:
		l.done, l.kept = rounds+1 >= BlindRounds(l.settings.Eta), rounds+1
	case rounds-l.best >= patience:
		l.done, l.kept = true, l.best
	}
}

// Done reports whether the training has ended.
func (l *Learner) Done() bool { return l.done }

// HoldsOut reports whether the members hold out their folds. That is settled by the first round.
func (l *Learner) HoldsOut() bool { return l.past.plan != nil && l.past.plan.holdOut }

// Rounds is the number that have been grown. A learner that is done may keep fewer.
func (l *Learner) Rounds() int { return l.past.length() }

// ExpectedRounds guesses after how many the learner will be done. Until it is, that is more than it has.
func (l *Learner) ExpectedRounds() int {
	all := l.past.rounds
	switch {
	case l.done:
		return len(all)
	case l.settings.Patience == 0 || len(all) == 0:
		return math.MaxInt
	case !l.past.plan.holdOut:
		return BlindRounds(l.settings.Eta)
	}
	// On real tables, training goes on about as long again for every 3% that the loss fell in its latest quarter.
	const fallToDouble = 0.03
	expected := l.best + l.settings.Patience + 1
	if earlier := all[min(3*len(all)/4, l.best)].loss; earlier > all[l.best].loss {
		expected += int(float64(len(all)+l.settings.Patience) * (1 - all[l.best].loss/earlier) / fallToDouble)
	}
	return expected
}

func (l *Learner) makePlan(ctx context.Context, exchange family.Exchange) (*plan, error) {
	s := l.settings
	found, err := surveyTask{s.Seed, s.Classes}.ask(ctx, exchange)
	if err != nil {
		return nil, err
	}
	p := &plan{Frame: l.blankFrame(), seed: s.Seed, rows: found.rows(), rowShare: int(math.Ceil(s.RowShare * (1 << 16)))}
	if p.rows < 1 || p.rows > MaxRows {
		return nil, fmt.Errorf("trees take from 1 to %d rows, not %d", MaxRows, p.rows)
	}
	if p.holdOut = s.Patience > 0 && found.canHoldOut(); s.Patience > 0 && !p.holdOut {
		s.Log.Warn(fmt.Sprintf("no rows can be held out, as they are too few or too many are copies of each other, so the trees stop after %d rounds", BlindRounds(s.Eta)))
	}

	logCount := func(class int) float64 { return kernel.Log(float64(found.byClass[class]) + 0.5) }
	switch {
	case s.Classes > 2:
		for class := range p.Start {
			p.Start[class] = float32(logCount(class) - kernel.Log(float64(p.rows)))
		}
	case s.Classes == 2:
		p.Start[0] = float32(logCount(1) - logCount(0))
	}
	if p.Columns, err = findBins(ctx, exchange, s, p.rows, found.sampleEvery()); err != nil {
		return nil, err
	}
	if p.layOut(); !p.valid() {
		return nil, errors.New("the shards' answers about their rows contradict each other")
	}
	return p, nil
}

// blankFrame is that of a model that knows nothing.
func (l *Learner) blankFrame() Frame {
	s := l.settings
	f := Frame{Columns: make([]Binning, len(s.Categorical)), Classes: s.Classes, Members: s.Members, Start: make([]float32, outputs(s.Classes)), Target: s.Target}
	for i, categorical := range s.Categorical {
		f.Columns[i].Categorical = categorical
	}
	return f
}

// rounds are those of the model.
func (l *Learner) rounds() []round {
	if l.done {
		return l.past.rounds[:l.kept]
	}
	return l.past.rounds
}

func (l *Learner) frame() Frame {
	if l.past.plan == nil {
		return l.blankFrame()
	}
	return l.past.plan.Frame
}

// Model is the trees so far. Further rounds do not change it.
func (l *Learner) Model() *Model {
	var all []Tree
	for _, r := range l.rounds() {
		all = append(all, r.trees...)
	}
	return newModel(l.frame(), all)
}

// The learner's binary form is the version and then its history's log. One that is done adds a 0 and the rounds kept.
const learnerVersion = 1

// MarshalBinary copies nothing while the training goes on, so its result must not be changed.
func (l *Learner) MarshalBinary() ([]byte, error) {
	if l.past.plan == nil {
		return []byte{learnerVersion}, nil
	}
	log := slices.Clip(l.past.log)
	if l.done {
		return appendInts(log, 0, l.kept), nil
	}
	return log, nil
}

// UnmarshalBinary refuses the trees of another shape of job.
func (l *Learner) UnmarshalBinary(b []byte) error {
	d, read := &decoder{rest: b}, Learner{settings: l.settings}
	if version := d.byte(); version != learnerVersion {
		return fmt.Errorf("the trees have version %d, and this gaggle reads version %d", version, learnerVersion)
	}
	if len(d.rest) > 0 {
		p := decodePlan(d)
		d.require(len(p.Columns) == len(l.settings.Categorical) && p.Classes == l.settings.Classes && p.Members == l.settings.Members)
		read.past = newHistory([]byte{learnerVersion}, p)
		read.past.decodeRounds(d, len(p.Columns), math.MaxInt)
	}
	for rounds := range read.past.rounds {
		read.review(rounds)
	}
	if len(d.rest) > 0 {
		read.done, read.kept = true, d.upTo(read.past.length())
	}
	if err := d.end(); err != nil {
		return fmt.Errorf("cannot read the trees: %w", err)
	}
	*l = read
	return nil
}
