package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gaggle/gaggle/internal/data/grid"
	"github.com/gaggle/gaggle/internal/data/text"
)

// chooseLabel returns the column that the user named, or else the last, or else the first
// if only that one can be a label.
func (s *survey) chooseLabel() (column int, note string, err error) {
	if s.named >= 0 {
		if err := s.checkLabel(s.named); err != nil {
			return 0, "", err
		}
		return s.named, s.numberedNameNote(), nil
	}
	first, last := 0, s.Width-1
	if s.isIndex(first) {
		first++
	}
	if s.profiles[last].missing == s.rows() && last > first && s.isUnnamed(last) {
		last--
	}
	chosen := func(column int, which string) (int, string, error) {
		return column, fmt.Sprintf("%s: the label is %s, %s; --label chooses another", s.Name, s.Column(column), which), nil
	}

	lastErr := s.checkLabel(last)
	_, merelyUnfit := errors.AsType[unfitLabel](lastErr)
	switch {
	case lastErr == nil && s.isOneMoreMeasurement(first, last) && s.checkLabel(first) == nil:
		return chosen(first, "since the last looks like one more measurement")
	case lastErr == nil:
		return chosen(last, "the last")
	case merelyUnfit && !s.hasLabelName(last) && s.checkLabel(first) == nil:
		return chosen(first, "since the last cannot be one")
	}
	return 0, "", lastErr
}

// numberedNameNote settles a label that was given as a name such as 3, which could be meant as a position.
func (s *survey) numberedNameNote() string {
	if s.Header == nil {
		return ""
	}
	if position, err := strconv.Atoi(s.Header[s.named]); err != nil || position < 1 || position > s.Width || position == s.named+1 {
		return ""
	}
	return fmt.Sprintf("%s: the label is %s; --label looks for a name before a position", s.Name, s.Column(s.named))
}

// unfitLabel says that a column is sound but no label.
type unfitLabel struct{ error }

func (s *survey) checkLabel(column int) error {
	p, numbers := &s.profiles[column], s.tally(column)
	cells, classes := s.rows()-p.missing, numbers.distinct+len(p.words)
	unfit := func(format string, args ...any) error {
		return unfitLabel{fmt.Errorf("%s: %s cannot be the label, as %s; --label chooses another column", s.Name, s.Column(column), fmt.Sprintf(format, args...))}
	}
	// Words that each occur once among many numbers are slips, not classes.
	if n := s.numberCells(column); p.wordCells > 0 && p.wordCells == len(p.words) && n > 2*p.wordCells && (p.wordCells == 1 || 20*p.wordCells <= n) {
		return s.strayWord(column)
	}
	const many = 20
	switch {
	case classes == 0:
		return unfit("it is empty")
	case classes == 1:
		return unfit("it has only one class and training needs two or more")
	case numbers.fractional && (numbers.distinct > many/2 || 2*numbers.distinct > cells),
		numbers.distinct > 1000, numbers.distinct > many && 3*numbers.distinct > cells:
		return unfit("it holds continuous numbers and gaggle predicts classes")
	case classes > maxClasses:
		return unfit("it has more than the limit of %d classes", maxClasses)
	case classes == cells, classes > many && 2*classes > cells:
		return unfit("it has %d different values in %d rows, too few rows for each to learn from", classes, cells)
	case max(numbers.highest, -numbers.lowest) >= 1<<53:
		return unfit("its numbers are too long to tell apart")
	}
	return nil
}

var labelName = text.Pattern(`(?i)label|class|target|^y$|outcome`)

func (s *survey) hasLabelName(column int) bool {
	return s.Header != nil && labelName().MatchString(s.Header[column])
}

// isOneMoreMeasurement reports whether a table is words and then nothing but whole
// numbers of one range, as pixels or counts are. The last of those could be a label,
// but nobody means it to be.
func (s *survey) isOneMoreMeasurement(first, last int) bool {
	if s.hasLabelName(last) || last-first < 4 {
		return false
	}
	if s.Header != nil && slices.Contains([]string{"label", "target"}, text.Fold(s.Header[first])) {
		return true
	}
	if s.numberCells(first) > 0 {
		return false
	}
	end := s.tally(last)
	if end.distinct < 5 {
		return false
	}
	alike, span := 0, end.highest-end.lowest
	for column := first + 1; column <= last; column++ {
		t := s.tally(column)
		if t.fractional || s.profiles[column].wordCells > 0 {
			return false
		}
		if math.Abs(t.highest-end.highest) <= span/2 && math.Abs(t.lowest-end.lowest) <= span/2 {
			alike++
		}
	}
	return 2*alike > last-first
}

// classify returns the labels in order, numbers by value before words, and each row's
// class, which is -1 without a label.
func (s *survey) classify(column int) (labels []string, classes []int32) {
	index := map[uint64]int32{}
	for _, cell := range s.cells.Column(column) {
		if _, seen := index[math.Float64bits(cell)]; !seen {
			index[math.Float64bits(cell)] = -1
		}
	}
	for class, cell := range s.sortedCells(column, slices.Collect(maps.Keys(index))) {
		index[math.Float64bits(cell)], labels = int32(class), append(labels, s.spell(column, cell))
	}
	classes = make([]int32, s.rows())
	for row, cell := range s.cells.Column(column) {
		classes[row] = index[math.Float64bits(cell)]
	}
	return labels, classes
}

// sortedCells orders a column's distinct cells, given by their bits since a NaN is no map
// key, and drops the missing one.
func (s *survey) sortedCells(column int, distinct []uint64) []float64 {
	var cells []float64
	for _, bits := range distinct {
		if bits != math.Float64bits(grid.Missing()) {
			cells = append(cells, math.Float64frombits(bits))
		}
	}
	slices.SortFunc(cells, func(a, b float64) int {
		switch {
		case grid.IsNumber(a) && grid.IsNumber(b):
			return cmp.Compare(a, b)
		case grid.IsNumber(a):
			return -1
		case grid.IsNumber(b):
			return 1
		}
		return strings.Compare(s.spell(column, a), s.spell(column, b))
	})
	return cells
}

// caseNote warns of values such as "Yes" and "yes", which stay apart since "a" and "A" may be meant.
func (s *survey) caseNote(column int, values []string) []string {
	folded := map[string]string{}
	for _, value := range values {
		if twin, ok := folded[text.Fold(value)]; ok && len(value) > 1 {
			return []string{fmt.Sprintf("%s: in %s, %s and %s count as different values", s.Name, s.Column(column), text.Quote(twin), text.Quote(value))}
		}
		folded[text.Fold(value)] = value
	}
	return nil
}
