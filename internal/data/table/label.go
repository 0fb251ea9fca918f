package table

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/gaggle/gaggle/internal/data/text"
)

// chooseLabel returns the column that the user named, if that is not -1, or else the last, or else the first
// if only that one can be a label of classes. insisted says that the user asked for classes.
func (s *Summary) chooseLabel(named int, insisted bool) (column int, note string, err error) {
	if named >= 0 {
		if err := s.checkLabel(named, insisted); err != nil {
			return 0, "", err
		}
		return named, s.numberedNameNote(named), nil
	}
	first, last := s.labelEnds()
	chosen := func(column int, which string) (int, string, error) {
		return column, s.guessNote(column, which), nil
	}

	lastErr := s.checkLabel(last, insisted)
	_, merelyUnfit := errors.AsType[unfitLabel](lastErr)
	switch {
	case lastErr == nil && s.isOneMoreMeasurement(first, last) && s.checkLabel(first, false) == nil:
		return chosen(first, "since the last looks like one more measurement")
	case lastErr == nil:
		return chosen(last, "the last")
	case merelyUnfit && !s.hasLabelName(last) && s.checkLabel(first, false) == nil:
		return chosen(first, "since the last cannot be one")
	}
	return 0, "", lastErr
}

// labelEnds passes over a first column that is an index, and a last one that is empty.
func (s *Summary) labelEnds() (first, last int) {
	first, last = s.ends()
	if s.isIndex(first) && first < s.Width-1 {
		first++
	}
	if s.Columns[last].Missing == s.Rows && last > first && s.isUnnamed(last) {
		last--
	}
	return first, last
}

func (s *Summary) guessNote(column int, which string) string {
	return fmt.Sprintf("%s: the label is %s, %s; --label chooses another", s.Name, s.Column(column), which)
}

// numberedNameNote settles a label that was given as a name such as 3, which could be meant as a position.
func (s *Summary) numberedNameNote(named int) string {
	if s.Header == nil {
		return ""
	}
	if position, err := strconv.Atoi(s.Header[named]); err != nil || position < 1 || position > s.Width || position == named+1 {
		return ""
	}
	return fmt.Sprintf("%s: the label is %s; --label looks for a name before a position", s.Name, s.Column(named))
}

// unfitLabel says that a column is sound but no label.
type unfitLabel struct{ error }

// manyClasses is the most that numbers can be taken for without a second look.
const manyClasses = 20

// checkLabel says why a column cannot hold classes. If the user has insisted on classes, numbers may look continuous.
func (s *Summary) checkLabel(column int, insisted bool) error {
	c := &s.Columns[column]
	cells, classes := s.Rows-c.Missing, c.distinctNumbers()+c.distinctWords()
	unfit := func(format string, args ...any) error {
		return unfitLabel{fmt.Errorf("%s: %s cannot be the label, as %s; --label chooses another column", s.Name, s.Column(column), fmt.Sprintf(format, args...))}
	}
	// Words that each occur once among many numbers are slips, not classes.
	if n := c.NumberCells; c.WordCells > 0 && c.WordCells == c.distinctWords() && n > 2*c.WordCells && (c.WordCells == 1 || 20*c.WordCells <= n) {
		return s.strayWord(column)
	}
	numbers := c.distinctNumbers()
	continuous := c.Fractional && (numbers > manyClasses/2 || 2*numbers > cells) || numbers > 1000 || numbers > manyClasses && 3*numbers > cells
	switch {
	case classes == 0:
		return unfit("it is empty")
	case classes == 1:
		return unfit("it has only one class and training needs two or more")
	case continuous && !insisted:
		return unfit("it holds continuous numbers")
	case classes > MaxClasses:
		return unfit("it has more than the limit of %d classes", MaxClasses)
	case classes == cells, classes > manyClasses && 2*classes > cells:
		return unfit("it has %d different values in %d rows, too few rows for each to learn from", classes, cells)
	case max(c.Highest, -c.Lowest) >= 1<<53:
		return unfit("its numbers are too long to tell apart")
	}
	return nil
}

var labelName = text.Pattern(`(?i)label|class|target|^y$|outcome`)

func (s *Summary) hasLabelName(column int) bool {
	return s.Header != nil && labelName().MatchString(s.Header[column])
}

// isOneMoreMeasurement reports whether a table is words and then nothing but whole
// numbers of one range, as pixels or counts are. The last of those could be a label,
// but nobody means it to be.
func (s *Summary) isOneMoreMeasurement(first, last int) bool {
	if s.hasLabelName(last) || last-first < 4 {
		return false
	}
	if s.Header != nil && slices.Contains([]string{"label", "target"}, text.Fold(s.Header[first])) {
		return true
	}
	if s.Columns[first].NumberCells > 0 {
		return false
	}
	end := &s.Columns[last]
	if end.distinctNumbers() < 5 {
		return false
	}
	alike, span := 0, end.Highest-end.Lowest
	for column := first + 1; column <= last; column++ {
		c := &s.Columns[column]
		if c.Fractional || c.WordCells > 0 {
			return false
		}
		if math.Abs(c.Highest-end.Highest) <= span/2 && math.Abs(c.Lowest-end.Lowest) <= span/2 {
			alike++
		}
	}
	return 2*alike > last-first
}

// caseNote warns of values such as "Yes" and "yes", which stay apart since "a" and "A" may be meant.
func (s *Summary) caseNote(column int, values []string) []string {
	folded := map[string]string{}
	for _, value := range values {
		if twin, ok := folded[text.Fold(value)]; ok && len(value) > 1 {
			return []string{fmt.Sprintf("%s: in %s, %s and %s count as different values", s.Name, s.Column(column), text.Quote(twin), text.Quote(value))}
		}
		folded[text.Fold(value)] = value
	}
	return nil
}

// findColumn reads --label: a name, or else a position. It returns -1 for "".
func (s *Summary) findColumn(label string) (int, error) {
	if label == "" {
		return -1, nil
	}
	if column := newNameIndex(s.Header).findName(label); column >= 0 {
		return column, nil
	}
	position, err := strconv.Atoi(label)
	switch {
	case err == nil && position >= 1 && position <= s.Width:
		return position - 1, nil
	case err == nil:
		return 0, fmt.Errorf("%s has the columns 1 to %d, so the label cannot be column %d", s.Name, s.Width, position)
	case s.Header == nil:
		return 0, fmt.Errorf("%s has no header, so the label cannot be %q; give its position, from 1 to %d", s.Name, label, s.Width)
	}
	return 0, fmt.Errorf("%s has no column %q; its columns are %s", s.Name, label, text.QuoteSome(s.Header, 20))
}
