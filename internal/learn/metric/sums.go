package metric

import (
	"math"
	"slices"
)

// leastProbability bounds what one row can add to the log loss.
const leastProbability = 1e-15

// Sums are what scores are made from. Those of several shards add up to those of all their rows.
//
// The zero value is ready for [Sums.AddClass], and [ForNumbers] makes one for [Sums.AddNumber].
// Rows and Wrong alone are enough for [Sums.Score].
type Sums struct {
	Rows, Wrong int

	// Loss sums the log loss over the rows whose class the model knows.
	Loss float64
	// Actual and Predicted count each class's rows.
	Actual, Predicted []int
	// Ranks is filled for two classes.
	Ranks Ranks

	// Unit is above 0 in a regression, whose sums are in that unit, so that no power overflows.
	// Guess is what the baseline predicts.
	Unit, Guess     float64
	Model, Baseline Misses
}

// Misses sums the differences between predictions and targets, and their powers.
type Misses struct{ Signed, Absolute, Squares, Fourths float64 }

func (m *Misses) addOne(miss float64) {
	const farthest = 1e70 // Its fourth power is still finite.
	miss = min(max(miss, -farthest), farthest)
	square := float64(miss * miss) // The conversions forbid fused multiply-adds, so all processors agree.
	m.add(Misses{miss, math.Abs(miss), square, float64(square * square)})
}

func (m *Misses) add(other Misses) {
	*m = Misses{m.Signed + other.Signed, m.Absolute + other.Absolute, m.Squares + other.Squares, m.Fourths + other.Fourths}
}

// ForNumbers starts the sums of a regression, given the mean and the deviation of the training rows' targets.
func ForNumbers(mean, deviation float64) Sums { return Sums{Guess: mean, Unit: deviation} }

// IsRegression tells the two kinds of sums apart.
func (s Sums) IsRegression() bool { return s.Unit > 0 }

// AddNumber takes one row of a regression.
func (s *Sums) AddNumber(predicted, actual float64) {
	if s.Unit == 0 {
		s.Unit = 1
	}
	s.Rows++
	s.Model.addOne((predicted - actual) / s.Unit)
	s.Baseline.addOne((s.Guess - actual) / s.Unit)
}

// AddClass takes one row of a classification. Of equally likely classes, the first is predicted.
// A class that has no probability, such as -1, is always wrong.
func (s *Sums) AddClass(probabilities []float64, class int) {
	best := 0
	for i, p := range probabilities {
		if p > probabilities[best] {
			best = i
		}
	}
	s.AddDecision(probabilities, best, class)
}

// AddDecision is [Sums.AddClass] where the predicted class need not be the likeliest.
func (s *Sums) AddDecision(probabilities []float64, predicted, class int) {
	s.makeRoom(len(probabilities))
	s.Predicted[predicted]++
	if s.Rows++; predicted != class {
		s.Wrong++
	}
	if class < 0 || class >= len(probabilities) {
		return
	}
	s.Loss += RowLoss(probabilities[class])
	if s.Actual[class]++; len(probabilities) == 2 {
		s.Ranks.addOne(math.Log(probabilities[1])-math.Log(probabilities[0]), class)
	}
}

// RowLoss is the log loss of a row whose own class was given this probability.
func RowLoss(probability float64) float64 {
	if probability > leastProbability { // NaN is not.
		return -math.Log(probability)
	}
	return -math.Log(leastProbability)
}

func (s *Sums) makeRoom(classes int) {
	if more := classes - len(s.Actual); more > 0 {
		s.Actual, s.Predicted = slices.Concat(s.Actual, make([]int, more)), slices.Concat(s.Predicted, make([]int, more))
	}
}

// Add takes in other rows of the same job, and keeps none of their memory.
func (s *Sums) Add(other Sums) {
	s.Rows, s.Wrong = s.Rows+other.Rows, s.Wrong+other.Wrong
	s.Loss += other.Loss
	s.makeRoom(len(other.Actual))
	for class := range other.Actual {
		s.Actual[class] += other.Actual[class]
		s.Predicted[class] += other.Predicted[class]
	}
	s.Ranks.add(other.Ranks)
	if other.IsRegression() {
		s.Unit, s.Guess = other.Unit, other.Guess
		s.Model.add(other.Model)
		s.Baseline.add(other.Baseline)
	}
}

// Score is the one number that progress shows: the error, or the RMSE. Lower is better.
func (s Sums) Score() float64 {
	if s.IsRegression() {
		return s.Unit * rootMean(s.Model.Squares, s.Rows)
	}
	return float64(s.Wrong) / float64(s.Rows)
}

func rootMean(squares float64, rows int) float64 { return math.Sqrt(squares / float64(rows)) }

// LogLoss is the mean over the rows whose class the model knows.
func (s Sums) LogLoss() float64 { return s.Loss / float64(s.Known()) }

// Known counts the rows whose class the model knows.
func (s Sums) Known() (rows int) {
	for _, count := range s.Actual {
		rows += count
	}
	return rows
}
