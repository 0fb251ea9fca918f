package autofamily

import (
	"context"
	"errors"
	"fmt"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/trees"
	"github.com/gaggle/gaggle/ml"
)

// A task's binary form starts with the version, and then one of the forms.
const taskVersion = 1

const (
	treesForm = iota
	surveyForm
	lessonForm
	judgeForm
	gradientForm
)

func decodeTask(b []byte, maxWeights int) (family.Task, error) {
	switch {
	case len(b) < 2:
		return nil, errors.New("the task is cut short")
	case b[0] != taskVersion:
		return nil, fmt.Errorf("the task has version %d, and this gaggle reads version %d", b[0], taskVersion)
	}
	var task interface {
		ml.Task
		decode(b []byte, maxWeights int) error
	}
	switch b[1] {
	case treesForm:
		inner, err := trees.DecodeTask(b[2:], maxWeights)
		return treesTask{inner}, err
	case surveyForm:
		task = new(surveyTask)
	case lessonForm:
		task = new(lessonTask)
	case judgeForm:
		task = new(judgeTask)
	case gradientForm:
		task = new(gradientTask)
	default:
		return nil, fmt.Errorf("the task has the unknown form %d", b[1])
	}
	if err := task.decode(b[2:], maxWeights); err != nil {
		return nil, fmt.Errorf("cannot read the task: %w", err)
	}
	return family.NewDeltaTask(task), nil
}

// ask runs a task whose answer is a delta.
func ask(ctx context.Context, exchange family.Exchange, task ml.Task, fold func(shard, rows int, answer *ml.Delta)) error {
	return exchange(ctx, family.NewDeltaTask(task), func(shard, rows int, answer family.Answer) { fold(shard, rows, answer.(*ml.Delta)) })
}

func blockOf(data ml.Block, features int) (block, error) {
	rows, ok := data.(block)
	switch {
	case !ok:
		return rows, fmt.Errorf("the rows are laid out for the %s model, not for auto", data.Kind())
	case rows.Features() != features:
		return rows, fmt.Errorf("the rows have %d features where the model takes %d", rows.Features(), features)
	}
	return rows, nil
}

// onThread waits for a free thread, and holds it during do.
func onThread(ctx context.Context, workers *ml.Workers, do func() error) error {
	if err := workers.Acquire(ctx); err != nil {
		return err
	}
	defer workers.Release()
	return do()
}

// A treesTask is one of the trees', under this family's name.
type treesTask struct{ family.Task }

func forTrees(exchange family.Exchange) family.Exchange {
	return func(ctx context.Context, task family.Task, fold func(int, int, family.Answer)) error {
		return exchange(ctx, treesTask{task}, fold)
	}
}

func (treesTask) Kind() ml.Kind { return Kind }

func (t treesTask) Run(ctx context.Context, workers *ml.Workers, data ml.Block, shard int, spare family.Answer) (family.Answer, error) {
	rows, err := blockOf(data, data.Features())
	if err != nil {
		return nil, err
	}
	return t.Task.Run(ctx, workers, rows.Block, shard, spare)
}

func (t treesTask) AppendBinary(b []byte) ([]byte, error) {
	return t.Task.AppendBinary(append(b, taskVersion, treesForm))
}

func (t treesTask) Abridged() family.Task {
	if long, ok := t.Task.(family.AbridgedTask); ok {
		return treesTask{long.Abridged()}
	}
	return t
}
