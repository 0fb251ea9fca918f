package table

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"slices"

	"github.com/gaggle/gaggle/internal/data/grid"
	"github.com/gaggle/gaggle/internal/data/text"
)

// A Task says whether the label is a class or a number.
type Task string

// The tasks.
const (
	Classification Task = "classification"
	Regression     Task = "regression"
)

// A Row is one row as a family takes it.
type Row struct {
	Features []float64
	// Target is the row's class, or its number in the label's own units. The class -1 stands for a
	// label that training never saw.
	Target float64
	// Hash comes from the seed and the typed values of the label and the columns in use, in order of
	// their names, so equal rows have equal hashes, but see [TellCopiesApart]. Its bits are independent of
	// those that chose the validation rows. It is 0 unless [Options.Hashed] is set, and in a separate validation file.
	Hash uint64
}

// A Target describes the training rows' labels in a regression. It is zero in a classification.
// It does not depend on the order of the rows.
type Target struct {
	Mean float64 `json:"mean"`
	// Scale is the standard deviation.
	Scale   float64 `json:"scale"`
	Lowest  float64 `json:"lowest"`
	Highest float64 `json:"highest"`
}

// IsNumber reports whether the task is a regression.
func (t Target) IsNumber() bool { return t.Scale > 0 }

// Standardised gives the training rows' targets a mean of 0 and a deviation of 1.
func (t Target) Standardised(target float64) float64 { return (target - t.Mean) / t.Scale }

// Restored is the inverse of [Target.Standardised].
func (t Target) Restored(standardised float64) float64 {
	return t.Mean + float64(standardised*t.Scale) // The conversion forbids a fused multiply-add.
}

// Bounded keeps a prediction within the range that training saw.
func (t Target) Bounded(target float64) float64 { return min(max(target, t.Lowest), t.Highest) }

func (t Target) isWhole() bool { return t.IsNumber() && t.Lowest <= t.Highest }

// TargetSums add up a regression's targets as whole steps along their range. That is exact in any order,
// and neither huge nor tiny numbers leave float64 when they are squared.
type TargetSums struct {
	Rows int
	// These have 128 bits, the high half first.
	Steps, Squares [2]uint64
}

const targetSteps = 1 << 48

func (s *TargetSums) addOne(value, lowest, highest float64) {
	var steps uint64
	if lowest < highest {
		steps = uint64(math.Round((value - lowest) / (highest - lowest) * targetSteps))
	}
	high, low := bits.Mul64(steps, steps)
	s.add(TargetSums{1, [2]uint64{0, steps}, [2]uint64{high, low}})
}

func (s *TargetSums) add(other TargetSums) {
	sum := func(a, b [2]uint64) [2]uint64 {
		low, carry := bits.Add64(a[1], b[1], 0)
		return [2]uint64{a[0] + b[0] + carry, low}
	}
	*s = TargetSums{s.Rows + other.Rows, sum(s.Steps, other.Steps), sum(s.Squares, other.Squares)}
}

func (s *TargetSums) describe(lowest, highest float64) Target {
	if lowest == highest {
		return Target{Mean: lowest, Scale: 1, Lowest: lowest, Highest: highest}
	}
	mean := func(sum [2]uint64) *big.Rat {
		whole := new(big.Int).SetUint64(sum[0])
		return new(big.Rat).SetFrac(whole.Lsh(whole, 64).Add(whole, new(big.Int).SetUint64(sum[1])), big.NewInt(int64(s.Rows)))
	}
	steps, squares := mean(s.Steps), mean(s.Squares)
	middle, _ := steps.Float64()
	variance, _ := squares.Sub(squares, steps.Mul(steps, steps)).Float64()
	span := highest - lowest
	return Target{Mean: lowest + float64(middle/targetSteps*span), Scale: math.Sqrt(variance) / targetSteps * span, Lowest: lowest, Highest: highest}
}

func describeTarget(values []float64) Target {
	var sums TargetSums
	lowest, highest := slices.Min(values), slices.Max(values)
	for _, value := range values {
		sums.addOne(value, lowest, highest)
	}
	return sums.describe(lowest, highest)
}

// numbers returns each row's target, which is NaN without a label, and its stratum, which is -1
// then. The strata are runs of similar targets, which stand in for classes when rows are drawn.
func (t *Table) numbers(column int) (targets []float64, strata []int32, notes []string) {
	targets, strata = make([]float64, t.Rows), make([]int32, t.Rows)
	sorted := make([]float64, 0, t.Rows)
	for row, cell := range t.cells.Column(column) {
		if targets[row] = cell; grid.IsNumber(cell) {
			sorted = append(sorted, cell)
		}
	}
	slices.Sort(sorted)
	first, end, _ := withoutAbsurd(sortedNumbers(sorted), len(sorted)) // A slice cannot fail.
	sound := sorted[first:end]
	lowest, highest := sound[0], sound[len(sound)-1]
	if absurd := len(sorted) - len(sound); absurd > 0 {
		example := sorted[len(sorted)-1]
		if example == highest {
			example = sorted[0]
		}
		notes = append(notes, fmt.Sprintf("%s: skipped %s with a label such as %s, far from all the others, which run from %s to %s; correct it if it is a slip",
			t.Name, text.Count(absurd, "row"), text.FormatNumber(example), text.FormatNumber(lowest), text.FormatNumber(highest)))
	}

	if isLopsided(sound) {
		notes = append(notes, t.Name+lopsidedNote)
	}

	const mostStrata, fewestRows = 20, 10
	edges := make([]float64, max(0, min(mostStrata, len(sound)/fewestRows)-1))
	for i := range edges {
		edges[i] = sound[(i+1)*len(sound)/(len(edges)+1)]
	}
	for row, target := range targets {
		strata[row] = -1
		if target >= lowest && target <= highest {
			stratum, _ := slices.BinarySearch(edges, target)
			strata[row] = int32(stratum)
		}
	}
	return targets, strata, notes
}

// ranked are numbers in rising order, wherever they are kept.
type ranked interface {
	// at gives the numbers in these places, from 0.
	at(places ...int) ([]float64, error)
	// below counts the numbers that are less than each of some rising bounds.
	below(bounds ...float64) ([]int, error)
}

type sortedNumbers []float64

func (s sortedNumbers) at(places ...int) (values []float64, _ error) {
	for _, place := range places {
		values = append(values, s[place])
	}
	return values, nil
}

func (s sortedNumbers) below(bounds ...float64) (counts []int, _ error) {
	for _, bound := range bounds {
		count, _ := slices.BinarySearch(s, bound)
		counts = append(counts, count)
	}
	return counts, nil
}

// withoutAbsurd gives the places of all but the few values that lie ten times as far from the median as
// any other, since one of them can outweigh all other rows in a squared error. A heavy tail has no such gap.
func withoutAbsurd(numbers ranked, count int) (soundFirst, soundEnd int, err error) {
	const gap, fewestRows, rowsForEach = 10, 30, 200
	if soundEnd = count; count < fewestRows {
		return 0, count, nil
	}
	known, err := numbers.at(0, count/2, count-1)
	if err != nil {
		return 0, 0, err
	}
	median := known[1]
	// No gap is wide enough among the values that are over a tenth as far as the farthest, so they go together.
	for reach := max(median-known[0], known[2]-median); median+reach/gap > median; {
		near, err := numbers.below(math.Nextafter(median-reach/gap, math.Inf(1)), median+reach/gap)
		if err != nil || count-(near[1]-near[0]) > max(1, count/rowsForEach) {
			return soundFirst, soundEnd, err
		}
		first, end := near[0], near[1]
		few := (end - first + rowsForEach - 1) / rowsForEach
		v, err := numbers.at(max(first-1, 0), first, first+few, end-1-few, end-1, min(end, count-1))
		if err != nil {
			return 0, 0, err
		}
		nearestDropped, before := math.Inf(1), reach
		if first > 0 {
			nearestDropped = median - v[0]
		}
		if end < count {
			nearestDropped = min(nearestDropped, v[5]-median)
		}
		if reach = max(median-v[1], v[4]-median); reach >= before {
			break // The values are a few roundings apart.
		}
		// Where nearly all rows have one value, the few others are what there is to learn.
		if nearestDropped > gap*reach && v[2] < v[3] {
			soundFirst, soundEnd = first, end
		}
	}
	return soundFirst, soundEnd, nil
}

const lopsidedNote = ": the highest 1% of the labels hold over 90% of their variance, so the model and its RMSE will care for little else; to predict small labels as well, train on their logarithms"

// isLopsided reports whether a hundredth of some sorted positive values hold nine tenths of their variance.
func isLopsided(sorted []float64) bool {
	top, highest := len(sorted)/100, sorted[len(sorted)-1]
	if top == 0 || sorted[0] <= 0 {
		return false
	}
	var all Moments
	for _, value := range sorted {
		all.Add(value / highest)
	}
	squares := 0.0
	for _, value := range sorted[len(sorted)-top:] {
		squares += math.Pow((value/highest-all.Mean())/all.Scale(len(sorted)), 2)
	}
	return squares > 0.9*float64(len(sorted))
}
