package sweep

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/gaggle/gaggle/internal/learn/param"
)

// fewTrials is the fewest that are worth calling a search of an interval.
const fewTrials = 8

// size counts a dimension's values. It is above maxTrials for an interval of fractions.
func (d dimension) size() int {
	switch {
	case d.choices != nil:
		return len(d.choices)
	case d.whole || d.low == d.high:
		return int(min(d.high-d.low, maxTrials)) + 1
	}
	return maxTrials + 1
}

func (d dimension) nth(i int) string {
	switch {
	case d.choices != nil:
		return d.choices[i]
	case d.whole:
		return strconv.Itoa(int(d.low) + i)
	}
	return d.at(0)
}

// combinations stops counting just above maxTrials.
func (s space) combinations() int {
	n := 1
	for _, d := range s {
		n = min(n*d.size(), maxTrials+1)
	}
	return n
}

func (s space) checkGrid() error {
	if len(s) == 0 {
		return &param.Error{Name: "grid", Cause: "needs a parameter with choices, such as 64/128/256"}
	}
	for _, d := range s {
		if !d.whole && d.size() > maxTrials {
			return &param.Error{Name: d.name, Cause: "must be choices A/B/C in a grid, since a range of fractions cannot be listed"}
		}
	}
	if s.combinations() > maxTrials {
		return &param.Error{Name: "grid", Cause: fmt.Sprintf("has more combinations than the limit of %d trials; give fewer choices", maxTrials)}
	}
	return nil
}

// grid lists every combination. The last dimension changes fastest.
func (s space) grid() []values {
	all := make([]values, s.combinations())
	for trial := range all {
		all[trial] = values{}
		rest := trial
		for _, d := range slices.Backward(s) {
			all[trial][d.name], rest = d.nth(rest%d.size()), rest/d.size()
		}
	}
	return all
}

// tooFew is a warning if so many different trials leave much of the space untried, and otherwise empty.
// An empty space stands for the model's usual ranges.
func (s space) tooFew(trials int) string {
	all := s.combinations()
	listed := len(s) > 0 && all <= maxTrials
	onlyChoices := !slices.ContainsFunc(s, func(d dimension) bool { return d.choices == nil })
	switch {
	case listed && trials < all && (onlyChoices || trials < fewTrials):
		return fmt.Sprintf("this plan tries only %d of the %d combinations; --grid tries them all", trials, all)
	case !listed && trials < fewTrials:
		return fmt.Sprintf("this plan tries only %d of the ranges' values; a lower --min-rounds or a higher --max-rounds tries more", trials)
	}
	return ""
}
