package table

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/gaggle/gaggle/internal/data/text"
)

// A choice is a table's label and task, with the notes that report each guess.
type choice struct {
	label int
	task  Task
	notes []string
}

// chooseTarget settles the label and the task. named is the user's label, or -1. The guess of the
// label prefers classes, so a table that has a fit column of them at either end keeps its meaning.
func (s *Summary) chooseTarget(named int, options Options) (choice, error) {
	_, last := s.labelEnds()
	candidate := named
	if named < 0 {
		candidate = last
	}
	switch {
	case options.Task == Regression && !options.Regression:
		return choice{}, fmt.Errorf("%s: this model predicts only classes; leave out --model, or --task regression", s.Name)
	case options.Task == Regression:
		return choice{candidate, Regression, s.lastColumnNotes(named, last)}, s.checkNumbers(candidate)
	}

	label, note, err := s.chooseLabel(named, options.Task == Classification)
	if _, unfit := errors.AsType[unfitLabel](err); unfit && options.Task == "" && s.looksContinuous(candidate) {
		if !options.Regression {
			return choice{}, fmt.Errorf("%s: %s cannot be the label, as it holds continuous numbers and this model predicts classes; --model mlp predicts numbers, and --label chooses another column",
				s.Name, s.Column(candidate))
		}
		return choice{candidate, Regression, append(s.lastColumnNotes(named, last), s.regressionNote(candidate))}, s.checkNumbers(candidate)
	}
	if err != nil {
		return choice{}, err
	}

	chosen := choice{label: label, task: Classification}
	if note != "" {
		chosen.notes = append(chosen.notes, note)
	}
	if options.Task != "" || !options.Regression {
		return chosen, nil
	}
	if named < 0 && label != last && s.checkLabel(last, false) != nil && s.looksContinuous(last) {
		chosen.notes = append(chosen.notes, fmt.Sprintf("%s: %s, the last, could be a number to predict; if it is, give --label %s", s.Name, s.Column(last), s.labelFlag(last)))
	}
	switch {
	case !s.looksLikeAmounts(label):
	case options.WholeNumbers:
		chosen.task, chosen.notes = Regression, append(chosen.notes, s.regressionNote(label))
	default:
		flags := "--task regression"
		if label != candidate { // That flag alone would take the last column.
			flags += " --label " + s.labelFlag(label)
		}
		chosen.notes = append(chosen.notes, fmt.Sprintf("%s: the %d different numbers in %s are taken as so many classes; if they are amounts, give %s",
			s.Name, s.Columns[label].distinctNumbers(), s.Column(label), flags))
	}
	return chosen, nil
}

func (s *Summary) lastColumnNotes(named, last int) []string {
	if named < 0 {
		return []string{s.guessNote(last, "the last")}
	}
	if note := s.numberedNameNote(named); note != "" {
		return []string{note}
	}
	return nil
}

func (s *Summary) regressionNote(column int) string {
	return fmt.Sprintf("%s: %s is predicted as a number; --task classification takes its values as classes", s.Name, s.Column(column))
}

// labelFlag is what --label takes for a column. A position is safe to paste into any shell.
func (s *Summary) labelFlag(column int) string {
	if s.Header != nil && plainName().MatchString(s.Header[column]) {
		return s.Header[column]
	}
	return fmt.Sprint(column + 1)
}

var plainName = text.Pattern(`^[A-Za-z_][\w.]*$`)

// checkNumbers says why a column cannot be the label of a regression.
func (s *Summary) checkNumbers(column int) error {
	switch c := &s.Columns[column]; {
	case c.WordCells > 0 && c.NumberCells >= c.WordCells, c.hasHugeNumbers():
		return s.strayWord(column)
	case c.WordCells > 0:
		example := text.Quote(c.FirstWord)
		if c.FirstWord == "" {
			example = c.someWords(1)
		}
		return fmt.Errorf("%s: %s cannot be the label of a regression, as it holds words such as %s; --label chooses another column", s.Name, s.Column(column), example)
	case c.distinctNumbers() < 2:
		return fmt.Errorf("%s: %s cannot be the label, as it has fewer than two different numbers; --label chooses another column", s.Name, s.Column(column))
	}
	return nil
}

// looksContinuous is asked of a column that is unfit for classes. A few words may be slips among
// its numbers, for checkNumbers to name. An id is no more a number to predict than it is a class.
func (s *Summary) looksContinuous(column int) bool {
	c := &s.Columns[column]
	return c.hasHugeNumbers() || c.distinctNumbers() > 2 && 20*c.WordCells <= c.NumberCells && !s.isIndex(column)
}

// hasHugeNumbers reports whether the column's words are numbers beyond [MaxMagnitude], to judge by the first.
func (c *ColumnSummary) hasHugeNumbers() bool {
	value, err := strconv.ParseFloat(c.FirstWord, 64)
	return err == nil && math.Abs(value) > MaxMagnitude && !math.IsInf(value, 0)
}

var className = text.Pattern(`(?i)label|class|category|code|(^|[ _.-])id$`)

// looksLikeAmounts is asked of a column that is fit for classes. Many whole numbers are prices or
// minutes, unless they are named as classes or numbered as classes are: from 0 or 1, without a gap,
// and without the thin tails of a measurement.
func (s *Summary) looksLikeAmounts(column int) bool {
	c := &s.Columns[column]
	distinct := c.distinctNumbers()
	if c.WordCells > 0 || distinct <= manyClasses || s.Header != nil && className().MatchString(s.Header[column]) {
		return false
	}
	numbered := (c.Lowest == 0 || c.Lowest == 1) && c.Highest-c.Lowest == float64(distinct-1)
	counts := append(slices.Repeat([]int{1}, distinct-min(distinct, len(c.Numbers))), slices.Sorted(maps.Values(c.Numbers))...) // Unnamed numbers are rare.
	return !numbered || 4*counts[distinct/10]*distinct < c.NumberCells
}
