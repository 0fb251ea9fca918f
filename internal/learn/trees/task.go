package trees

import (
	"context"
	"errors"
	"fmt"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
)

// A task's binary form starts with the version, and then one of the forms.
const taskVersion = 1

const (
	surveyForm = iota
	countForm
	levelForm
	scoreForm
)

// maxAnswerCells keeps an answer, at 8 bytes a cell, well within the limit on messages.
const maxAnswerCells = 1 << 21

// DecodeTask reads a task that may come from anyone.
func DecodeTask(b []byte, maxWeights int) (task family.Task, _ error) {
	d := &decoder{rest: b}
	if version := d.byte(); version != taskVersion {
		return nil, fmt.Errorf("the task has version %d, and this gaggle reads version %d", version, taskVersion)
	}
	weights := 0
	switch d.upTo(scoreForm) {
	case surveyForm:
		task = decodeSurveyTask(d)
	case countForm:
		task = decodeCountTask(d)
	case levelForm:
		level := decodeLevelTask(d, maxWeights)
		task, weights = level, level.past.weights
	default:
		score := &scoreTask{decodeHistory(d, maxWeights)}
		task, weights = score, score.past.weights
	}
	if err := family.CheckWeights(int64(weights), maxWeights); err != nil {
		return nil, err
	}
	if err := d.end(); err != nil {
		return nil, fmt.Errorf("cannot read the task: %w", err)
	}
	return task, nil
}

var errOtherColumns = errors.New("the task is for rows with other columns")

// begin takes a thread for a task, which must release it.
func begin(ctx context.Context, workers *ml.Workers, block ml.Block) (*Block, error) {
	rows, ok := block.(*Block)
	if !ok {
		return nil, fmt.Errorf("trees cannot grow on a block for the %s model", block.Kind())
	}
	return rows, workers.Acquire(ctx)
}

func answerError(d *decoder) error {
	if err := d.end(); err != nil {
		return fmt.Errorf("cannot read the answer: %w", err)
	}
	return nil
}
