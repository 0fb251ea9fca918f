package trees

import (
	"context"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
)

const (
	// MaxClasses bounds the classes of a target.
	MaxClasses = 1 << 12
	// keyBuckets is a multiple of [Folds].
	keyBuckets = 256
)

// A surveyTask asks for a shard's rows of each class, and how its rows' keys are spread.
type surveyTask struct {
	seed uint64
	// classes is 0 for a numeric target.
	classes int
}

type survey struct {
	byKey   [keyBuckets]int
	byClass []int
}

func (t surveyTask) newSurvey() *survey {
	return &survey{byClass: make([]int, t.classes)}
}

func (t surveyTask) Run(ctx context.Context, workers *ml.Workers, block ml.Block, _ int, _ family.Answer) (family.Answer, error) {
	rows, err := begin(ctx, workers, block)
	if err != nil {
		return nil, err
	}
	defer workers.Release()
	s := t.newSurvey()
	for row, target := range rows.targets {
		s.byKey[rowKey(rows.hashes[row], t.seed)/(1<<32/keyBuckets)]++
		if target >= 0 && target < float64(t.classes) {
			s.byClass[int(target)]++
		}
	}
	return s, nil
}

// ask adds up all shards' answers.
func (t surveyTask) ask(ctx context.Context, exchange family.Exchange) (*survey, error) {
	total := t.newSurvey()
	return total, exchange(ctx, t, func(_, _ int, answer family.Answer) {
		s := answer.(*survey)
		addInts(total.byKey[:], s.byKey[:])
		addInts(total.byClass, s.byClass)
	})
}

func addInts[T int | int32](total, other []T) {
	for i, value := range other {
		total[i] += value
	}
}

func (s *survey) rows() (rows int) {
	for _, count := range s.byKey {
		rows += count
	}
	return rows
}

// chanceRepeats is more than [survey.repeats] gives for rows that all differ.
const chanceRepeats = 3

// repeats estimates how often a typical row occurs, by the variance of the buckets over their mean.
func (s *survey) repeats() float64 {
	rows, squares := s.rows(), 0
	for _, count := range s.byKey {
		squares += count * count
	}
	return (float64(squares) - float64(rows*rows/keyBuckets)) / float64(rows)
}

// canHoldOut is false for a handful of rows, and where a few are repeated many times. Equal rows
// share a fold, so holding one out would then hide part of what is to be learnt.
func (s *survey) canHoldOut() bool {
	const fewestRows, fewestDistinct = 5 * Folds, 400
	rows, repeats := s.rows(), s.repeats()
	return rows >= fewestRows && (repeats < chanceRepeats || float64(rows)/repeats >= fewestDistinct)
}

// sampleEvery is the n for which the bins are chosen on one row in n. Equal rows are sampled
// together or not at all, so they count as one.
func (s *survey) sampleEvery() int {
	const sampleRows = 100_000
	if repeats := s.repeats(); repeats >= chanceRepeats {
		return 1 + int(float64(s.rows())/repeats)/sampleRows
	}
	return 1 + s.rows()/sampleRows
}

func (t surveyTask) Kind() ml.Kind    { return Kind }
func (t surveyTask) AnswerBytes() int { return 8 * (keyBuckets + t.classes) }

func (t surveyTask) AppendBinary(b []byte) ([]byte, error) {
	return appendInts(le.AppendUint64(append(b, taskVersion, surveyForm), t.seed), t.classes), nil
}

func decodeSurveyTask(d *decoder) surveyTask {
	return surveyTask{d.uint64(), d.upTo(MaxClasses)}
}

func (s *survey) Finite() bool { return true }

func (s *survey) AppendBinary(b []byte) ([]byte, error) {
	return appendInts(appendInts(b, s.byKey[:]...), s.byClass...), nil
}

func (t surveyTask) DecodeAnswer(b []byte, _ family.Answer) (family.Answer, error) {
	d, s := &decoder{rest: b}, t.newSurvey()
	for _, counts := range [][]int{s.byKey[:], s.byClass} {
		for i := range counts {
			counts[i] = d.upTo(MaxRows)
		}
	}
	return s, answerError(d)
}
