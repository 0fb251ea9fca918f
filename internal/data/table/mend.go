package table

import (
	"fmt"
	"maps"
	"math"
	"strconv"

	"github.com/gaggle/gaggle/internal/data/grid"
	"github.com/gaggle/gaggle/internal/data/text"
)

// A Mend gives a column's cells the meaning that they have once its type is known.
type Mend struct {
	Column int
	Kind   mendKind
}

type mendKind int

const (
	dropWords mendKind = iota
	keepLeadingZeros
	keepAllZeros
	readDayFirst
	readMonthFirst
)

// A rewrite is a mend at work.
type rewrite func(row int, cell float64) float64

// mend takes one pass. It returns the cells that did not fit each column of dates.
func (t *Table) mend(mends ...Mend) (strays map[int]*strayCells) {
	if len(mends) == 0 {
		return nil
	}
	rewrites, strays := map[int]rewrite{}, map[int]*strayCells{}
	for _, m := range mends {
		switch c := &t.Columns[m.Column]; m.Kind {
		case dropWords:
			rewrites[m.Column] = wordsAreMissing
		case keepLeadingZeros, keepAllZeros:
			rewrites[m.Column] = t.zerosAreKept(m.Column, m.Kind == keepAllZeros)
		default:
			strays[m.Column] = &strayCells{among: c.NumberCells + c.WordCells}
			rewrites[m.Column] = t.datesAreSeconds(m.Column, m.Kind == readDayFirst, strays[m.Column])
		}
	}
	columns := sortedKeys(rewrites)
	t.cells.Rewrite(func(index int, row []float64) bool {
		for _, column := range columns {
			row[column] = rewrites[column](index, row[column])
		}
		return true
	})
	for _, column := range columns {
		t.dictionaries[column].zeros, t.dictionaries[column].lateStamps = nil, nil
	}
	t.summarise()
	return strays
}

func wordsAreMissing(_ int, cell float64) float64 {
	if grid.IsNumber(cell) {
		return cell
	}
	return grid.Missing()
}

// zerosAreKept makes words of 007 and, if fractions is set, of 3.10.
func (t *Table) zerosAreKept(column int, fractions bool) rewrite {
	d := &t.dictionaries[column]
	maps.DeleteFunc(d.spellings, func(_ uint64, own string) bool { return text.IsPadded([]byte(own)) })
	return func(row int, cell float64) float64 {
		if d.zeros.at(row) == 0 || !grid.IsNumber(cell) || !fractions && cell != math.Trunc(cell) {
			return cell
		}
		return d.word([]byte(d.withZeros(cell, row)), row)
	}
}

// settleTarget is [Summary.chooseTarget] with the mends of the label's column.
func (t *Table) settleTarget(options Options) (chosen choice, err error) {
	if options.Task, err = t.taskByType(t.named, options.Task); err != nil {
		return chosen, err
	}
	t.mend(t.numberLabelMends(options.Task)...)
	if chosen, err = t.chooseTarget(t.named, options); err != nil || chosen.task != Classification || len(t.dictionaries[chosen.label].zeros) == 0 {
		return chosen, err
	}
	mends, notes := t.classMends(chosen.label, t.spellingsOf(chosen.label, 1))
	t.mend(mends...)
	chosen.notes = append(chosen.notes, notes...)
	return chosen, nil
}

// labelColumnNotes tell of the rows without a label, and of a second column with the label's name.
func (t *Table) labelColumnNotes(label int) []string {
	notes := UnlabelledNote(t.Name, t.Columns[label].Missing)
	if markers := t.dictionaries[label].markers; len(markers) > 0 && notes != nil {
		notes[0] += fmt.Sprintf(", taking %s for none; if that is a label, name the true markers with --missing, or none with --missing=", text.QuoteSome(markers, 3))
	}
	for column, twin := range t.twins {
		if column != label && t.types[column] == "" && (twin == label || t.twins[label] == column || twin >= 0 && twin == t.twins[label]) {
			notes = append(notes, fmt.Sprintf("%s: %s has the same name in the file as the label, and may give it away; if it is a copy, leave it out with --ignore %d",
				t.Name, t.Column(column), column+1))
		}
	}
	return notes
}

// numberLabelMends skip the rows with None for a label that has too many numbers to be classes.
func (t *Table) numberLabelMends(task Task) []Mend {
	column := t.named
	if column < 0 {
		_, column = t.labelEnds()
	}
	c := &t.Columns[column]
	if !t.asReleased && c.WordCells > 0 && t.blankCells(c) == c.WordCells && (task == Regression || task == "" && c.distinctNumbers() > manyClasses) {
		t.dictionaries[column].markers = append(t.dictionaries[column].markers, sortedKeys(c.Words)...)
		return []Mend{{column, dropWords}}
	}
	return nil
}

// columnMends turn dates into numbers, codes into words and None into missing cells. It settles
// how each use of dates reads later files.
func (s *Summary) columnMends(uses []use) (mends []Mend) {
	for column, u := range uses {
		switch c := &s.Columns[column]; {
		case u.kind == numberColumn && c.WordCells > 0:
			mends = append(mends, Mend{column, dropWords})
		case u.kind == textColumn && len(c.Padded) > 0:
			mends = append(mends, Mend{column, keepLeadingZeros})
		case u.kind == dateColumn:
			kind := readMonthFirst
			if u.dayFirst {
				kind = readDayFirst
			}
			mends = append(mends, Mend{column, kind})
			uses[column].order, uses[column].digits = s.orderOf(column, u), s.types[column].isDate() && c.NumberCells > 0
		}
	}
	return mends
}

// mendColumns may add a note to the table, or an error to a use.
func (t *Table) mendColumns(uses []use) {
	strays := t.mend(t.columnMends(uses)...)
	for _, column := range sortedKeys(strays) {
		switch u, stray := &uses[column], strays[column]; {
		case stray.count == 0:
		case stray.areMany() || stray.count == stray.among:
			u.err = t.CellError(t.line(stray.row), column, stray.first, fmt.Sprintf("is not a date as --type has it, nor are %d more; write such cells as 2024-12-31, or name them with --missing", stray.count-1))
		default:
			t.notes = append(t.notes, fmt.Sprintf("%s, %s: %s is not a date as the rest of the column has them, and is read as missing (%s in all)",
				t.where(stray.row), t.Column(column), text.Quote(stray.first), text.Count(stray.count, "such cell")))
		}
	}
}

// strayCells are those that do not fit their column.
type strayCells struct {
	count, among, row int
	first             string
}

func (s *strayCells) areMany() bool { return 10*s.count > s.among && s.count > 1 }

func (s *strayCells) add(row int, spelled func() string) {
	if s.count++; s.count == 1 {
		s.row, s.first = row, spelled()
	}
}

func (t *Table) datesAreSeconds(column int, dayFirst bool, strays *strayCells) rewrite {
	d := &t.dictionaries[column]
	return func(row int, cell float64) float64 {
		var stamp text.Stamp
		switch code := grid.Code(cell); {
		case grid.IsNumber(cell):
			if t.types[column].isDate() {
				stamp = text.ParseDigitStamp(strconv.AppendFloat(nil, cell, 'f', -1, 64))
			}
		case code < 0 || t.markers.isAmongNumbers(d.words[code]):
			return grid.Missing()
		default:
			stamp = d.stamp(code, row)
		}
		if !stamp.Fits(dayFirst) {
			strays.add(row, func() string { return t.spell(column, cell) })
		}
		return secondsOf(stamp, dayFirst)
	}
}
