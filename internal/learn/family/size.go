package family

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// ErrTooLarge means that a model is beyond the limit on weights.
var ErrTooLarge = errors.New("the model is too large")

type tooLarge struct {
	weights float64
	limit   int
}

func (e tooLarge) Error() string {
	return fmt.Sprintf("%v: it would have %.0f weights, and the limit is %d; make it smaller or raise --max-weights", ErrTooLarge, e.weights, e.limit)
}

func (tooLarge) Unwrap() error { return ErrTooLarge }

// CountWeights is the size of the model that setup asks for, found without taking its memory, or 0
// for a model that only grows in training. A model beyond the setup's limit gives [ErrTooLarge].
func (f *Family) CountWeights(setup Setup) (float64, error) {
	// A learner that is allowed no weights at all says how many it wants.
	try := func(limit int) (tooLarge, bool) {
		trial := setup
		trial.Values, trial.MaxWeights = maps.Clone(setup.Values), limit
		_, err := f.NewLearner(trial)
		return errors.AsType[tooLarge](err)
	}
	wanted, _ := try(0)
	if wanted.weights <= float64(setup.MaxWeights) {
		return wanted.weights, nil
	}
	if refusal, refused := try(setup.MaxWeights); refused {
		return 0, refusal
	}
	return 0, nil // The family makes do with less.
}

// CheckNetworks refuses so many copies of a network before their memory is taken.
func CheckNetworks(copies, features int, hidden []int, outputs, maxWeights int) error {
	// The count is a float, which hostile sizes cannot overflow.
	weights, inputs := 0.0, features
	for _, width := range slices.Concat(hidden, []int{outputs}) {
		if width < 1 {
			return fmt.Errorf("a model needs at least 1 hidden unit and 1 class, not %d", width)
		}
		weights += float64(copies) * float64(inputs+1) * float64(width)
		inputs = width
	}
	if weights > float64(maxWeights) {
		return tooLarge{weights, maxWeights}
	}
	return nil
}

// CheckWeights is a node's refusal of a task beyond its limit.
func CheckWeights(weights int64, maxWeights int) error {
	if weights > int64(maxWeights) {
		return fmt.Errorf("the model has %d weights, and the limit is %d (--max-weights)", weights, maxWeights)
	}
	return nil
}
