package family

import (
	"bytes"
	"context"
	"fmt"
	"math"

	"github.com/gaggle/gaggle/ml"
)

// Form names a task's arithmetic. A verified answer vouches only for tasks of its form, and only
// their sizes are compared. It is the task's type, unless the task has a method Form that knows better.
func Form(task Task) string {
	if named, ok := task.(interface{ Form() string }); ok {
		return named.Form()
	}
	return fmt.Sprintf("%T", task)
}

// A SizedTask has answers whose magnitude changes little from one task of its form to the next.
// One that stands out is verified.
type SizedTask interface {
	Task
	Size(Answer) float64
}

// A RoundedTask has answers that depend on how a machine rounds. The answers of any other task
// must be the same bytes on every machine, or the node that sends them is taken to be wrong.
type RoundedTask interface {
	SizedTask
	// Distance is in the norm of Size.
	Distance(a, b Answer) float64
	// Nudged is the task with its inputs moved by so many steps, each far more than rounding would
	// and far less than matters. Negative steps go the opposite way. moved is the distance.
	Nudged(steps float64) (task Task, moved float64)
}

// Size is the magnitude of an answer, or 0 if the task has no measure of it.
func Size(task Task, answer Answer) float64 {
	if sized, ok := task.(SizedTask); ok {
		return sized.Size(answer)
	}
	return 0
}

// A Reference is this process's own answer to a task, by which the answers of nodes are judged.
type Reference struct {
	Answer Answer

	task Task
	run  func(Task) (Answer, error)
}

// Recompute runs the task here. ctx also bounds what [Reference.Agree] computes.
func Recompute(ctx context.Context, task Task, workers *ml.Workers, block ml.Block, shard int) (*Reference, error) {
	r := &Reference{task: task, run: func(task Task) (Answer, error) { return task.Run(ctx, workers, block, shard, nil) }}
	var err error
	r.Answer, err = r.run(task)
	return r, err
}

// Agree reports whether rounding can explain the difference between two finite answers to the task.
//
// No fixed tolerance would do: training can be chaotic, and a threshold such as an early stop turns
// a last bit into a whole step. So it measures what this very task makes of a small change. Of two
// opposite nudges, one crosses any threshold within rounding's reach; the larger pair leaves no doubt.
func (r *Reference) Agree(a, b Answer) (bool, error) {
	task, ok := r.task.(RoundedTask)
	if !ok {
		return Identical(a, b)
	}
	const margin = 8
	distance := task.Distance(a, b)
	smaller, larger := min(task.Size(a), task.Size(b)), max(task.Size(a), task.Size(b))
	for _, steps := range []float64{1, -1, 100, -100} {
		nudged, moved := task.Nudged(steps)
		if distance <= margin*moved {
			return true, nil // Nearly every honest answer is this close, and costs no further run.
		}
		answer, err := r.run(nudged)
		if err != nil || !answer.Finite() {
			return true, err
		}
		// Even in chaos, honest answers point the same general way and are of a like size.
		turned, stretched := task.Distance(answer, r.Answer), math.Abs(task.Size(answer)-task.Size(r.Answer))
		if distance <= min(margin*turned, 2*turned+larger/2) && larger <= 2*smaller+margin*stretched {
			return true, nil
		}
	}
	return false, nil
}

// Identical reports whether two answers are the same, bit for bit.
func Identical(a, b Answer) (bool, error) {
	first, err := a.AppendBinary(nil)
	if err != nil {
		return false, err
	}
	second, err := b.AppendBinary(nil)
	return bytes.Equal(first, second), err
}
