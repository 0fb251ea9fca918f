package metric

import (
	"fmt"
	"strings"
)

// Ratio is the model's loss over the baseline's: the log loss, or the squared error. The error would
// not do, since a good model of a rare class may seldom find that class the likeliest.
// It is NaN for rows on which the baseline has no loss.
func (s Sums) Ratio() float64 {
	model, baseline := s.Model.Squares, s.Baseline.Squares
	if !s.IsRegression() {
		model, baseline = s.LogLoss(), s.entropy()
	}
	if baseline == 0 {
		model = 0
	}
	return model / baseline
}

// NoBetter is empty if the model beats the baseline, and otherwise says that it does not.
func (s Sums) NoBetter() string {
	const almost = 0.99
	switch {
	case !(s.Ratio() >= almost):
		return ""
	case s.IsRegression():
		return fmt.Sprintf("the model is no better than always guessing the mean (RMSE %s against %s)",
			Format(s.Score()), Format(s.Unit*rootMean(s.Baseline.Squares, s.Rows)))
	}
	return fmt.Sprintf("the model is no better than always guessing the commonest class (log loss %s against %s)", Format(s.LogLoss()), Format(s.entropy()))
}

// TooFew is empty if the rows are enough for their scores to say something.
func (s Sums) TooFew() string {
	const fewestRows, fewestRare = 50, 10
	switch rare := s.Rows - s.commonest(); {
	case s.Rows < fewestRows:
		return fmt.Sprintf("too few validation rows (%d) to say how good the model is", s.Rows)
	case rare < fewestRare:
		return fmt.Sprintf("too few validation rows outside the commonest class (%d) to say how good the model is", rare)
	}
	return ""
}

// NeverPredicted is empty if each class that has rows is the likeliest for some row. quote spells a class.
func (s Sums) NeverPredicted(quote func(class int) string) string {
	const most = 5
	var names []string
	rows := 0
	for class, actual := range s.Actual {
		if actual > 0 && s.Predicted[class] == 0 {
			names, rows = append(names, quote(class)), rows+actual
		}
	}
	list := strings.Join(names[:min(most, len(names))], ", ")
	switch {
	case len(names) == 0:
		return ""
	case len(names) == 1:
		list = "the class " + list + " is"
	case len(names) > most:
		list = fmt.Sprintf("the classes %s and %d more are", list, len(names)-most)
	default:
		list = "the classes " + list + " are"
	}
	return fmt.Sprintf("%s never predicted (%d of the %d rows); 'gaggle predict --probabilities' shows how likely each class is", list, rows, s.Rows)
}
