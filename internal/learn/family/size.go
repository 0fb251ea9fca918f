package family

import (
	"errors"
	"fmt"
	"slices"
)

// ErrTooLarge means that a model is beyond the limit on weights.
var ErrTooLarge = errors.New("the model is too large")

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
		return fmt.Errorf("%w: it would have %.0f weights, and the limit is %d; make it smaller or raise --max-weights", ErrTooLarge, weights, maxWeights)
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
