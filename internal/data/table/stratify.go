package table

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// Each use of a seed has its own random stream.
const (
	splitStream = iota + 1
	// HoldOutStream draws the rows that are held out of the training rows in their turn.
	HoldOutStream
)

// CheckShare refuses a share of rows that cannot be held out.
func CheckShare(share float64) error {
	if share > 0 && share < 1 {
		return nil
	}
	return fmt.Errorf("the share of rows to hold out must lie between 0 and 1, not %g", share)
}

// Shuffle puts items in a random order.
func Shuffle[T any](random *rand.Rand, items []T) {
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}

// Stratify draws a share of each class's rows at random, and leaves every class a row to
// train on. Rows of a class below 0 are in neither result. kept is grouped by class.
func Stratify(random *rand.Rand, classes []int32, share float64) (kept, held []int32, err error) {
	var groups [][]int32
	for row, class := range classes {
		for int(class) >= len(groups) {
			groups = append(groups, nil)
		}
		if class >= 0 {
			groups[class] = append(groups[class], int32(row))
		}
	}
	takes := heldCounts(groups, share)
	kept = make([]int32, 0, len(classes))
	for class, rows := range groups {
		Shuffle(random, rows)
		held, kept = append(held, rows[:takes[class]]...), append(kept, rows[takes[class]:]...)
	}
	if share > 0 && len(held) == 0 {
		return nil, nil, errTooFewToHoldOut
	}
	Shuffle(random, held)
	return kept, held, nil
}

// heldCounts rounds the running total, so that many small classes do not all round the same way.
func heldCounts(groups [][]int32, share float64) []int {
	takes := make([]int, len(groups))
	rows, taken, largest := 0, 0, 0
	for class, group := range groups {
		rows += len(group)
		due := int(math.Round(share*float64(rows))) - taken
		takes[class] = max(0, min(due, len(group)-1, int(math.Ceil(share*float64(len(group))))))
		if taken += takes[class]; len(group) > len(groups[largest]) {
			largest = class
		}
	}
	if share > 0 && taken == 0 && rows > 0 && len(groups[largest]) > 1 {
		takes[largest] = 1
	}
	return takes
}
