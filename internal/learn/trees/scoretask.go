package trees

import (
	"context"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/ml"
)

// A scoreTask is [Learner.Score] for rows that are elsewhere. Like a level, it is sent only the latest rounds.
type scoreTask struct{ past history }

// ScoreTask makes the learner a [family.TaskScorer]. A history cannot go back, so there is none once the last rounds are dropped.
func (l *Learner) ScoreTask() family.Task {
	if l.past.plan == nil || len(l.rounds()) < l.past.length() {
		return nil
	}
	return &scoreTask{l.past}
}

func (t *scoreTask) Kind() ml.Kind         { return Kind }
func (t *scoreTask) AnswerBytes() int      { return 8 * len(family.ScoreAnswer(metric.Sums{}).F64) }
func (t *scoreTask) Abridged() family.Task { return &scoreTask{t.past.abridged()} }

func (t *scoreTask) Run(ctx context.Context, workers *ml.Workers, block ml.Block, _ int, _ family.Answer) (family.Answer, error) {
	rows, err := begin(ctx, workers, block)
	if err != nil {
		return nil, err
	}
	defer workers.Release()
	c := borrow(workers, chunks(rows.Rows()), 3*rows.Rows())
	defer c.release()
	var sums metric.Sums
	err = rows.kept.use(ctx, c, rows, &t.past, func(s *state) error {
		f := &s.plan.Frame
		sums = metric.ForNumbers(f.Target.Mean, f.Target.Scale)
		s.predictAll(f, rows.targets, nil, func(targets, predictions []float64) { f.countErrors(&sums, targets, predictions) })
		return nil
	})
	return family.ScoreAnswer(sums), err
}

func (t *scoreTask) AppendBinary(b []byte) ([]byte, error) {
	return t.past.append(append(b, taskVersion, scoreForm)), nil
}

func (t *scoreTask) DecodeAnswer(b []byte, _ family.Answer) (family.Answer, error) {
	answer := family.ScoreAnswer(metric.Sums{})
	return answer, answer.UnmarshalBinary(b)
}
