package table

import (
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"

	"github.com/gaggle/gaggle/internal/data/grid"
	"github.com/gaggle/gaggle/internal/data/text"
)

// A mend gives a cell the meaning that it has once its column's type is known.
type mend func(row int, cell float64) float64

// apply mends some columns, in one pass.
func (t *Table) apply(mends map[int]mend) {
	if len(mends) == 0 {
		return
	}
	columns := sortedKeys(mends)
	t.cells.Rewrite(func(index int, row []float64) bool {
		for _, column := range columns {
			row[column] = mends[column](index, row[column])
		}
		return true
	})
	for _, column := range columns {
		t.dictionaries[column].zeros, t.dictionaries[column].lateStamps = nil, nil
	}
	t.summarise()
}

func wordsAreMissing(_ int, cell float64) float64 {
	if grid.IsNumber(cell) {
		return cell
	}
	return grid.Missing()
}

// zerosAreKept makes words of 007 and, if fractions is set, of 3.10.
func (t *Table) zerosAreKept(column int, fractions bool) mend {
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
	t.mendNumberLabel(options.Task)
	if chosen, err = t.chooseTarget(t.named, options); err == nil && chosen.task == Classification {
		chosen.notes = append(chosen.notes, t.mendClasses(chosen.label)...)
	}
	return chosen, err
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

// mendNumberLabel skips the rows with None for a label that has too many numbers to be classes.
func (t *Table) mendNumberLabel(task Task) {
	column := t.named
	if column < 0 {
		_, column = t.labelEnds()
	}
	c := &t.Columns[column]
	if !t.asReleased && c.WordCells > 0 && c.allWords(t.markers.isAmongNumbers) && (task == Regression || task == "" && c.distinctNumbers() > manyClasses) {
		t.dictionaries[column].markers = append(t.dictionaries[column].markers, sortedKeys(c.Words)...)
		t.apply(map[int]mend{column: wordsAreMissing})
	}
}

// mendClasses keeps apart the labels 01 and 1, or 3.1 and 3.10, and keeps 3.10 beside 3.9 as it is spelled.
// Zeros that only pad all labels to one length make no difference.
func (t *Table) mendClasses(column int) (notes []string) {
	d := &t.dictionaries[column]
	if len(d.zeros) == 0 {
		return nil
	}
	type spelling struct {
		value float64
		zeros uint8
	}
	seen, first, decimals := map[spelling]bool{}, map[float64]string{}, map[int]bool{}
	fractions, trailing := len(d.spellings) <= maxVersions, false
	for row, cell := range t.cells.Column(column) {
		key := spelling{cell, d.zeros.at(row)}
		if !grid.IsNumber(cell) || seen[key] || !fractions && cell != math.Trunc(cell) {
			continue
		}
		own := d.withZeros(cell, row)
		if _, fraction, ok := strings.Cut(own, "."); ok {
			decimals[len(fraction)], trailing = true, trailing || key.zeros > 0
		}
		if twin, ok := first[cell]; ok && notes == nil {
			notes = []string{fmt.Sprintf("%s: in %s, %s and %s count as different classes", t.Name, t.Column(column), text.Quote(min(twin, own)), text.Quote(max(twin, own)))}
		}
		seen[key], first[cell] = true, own
	}
	if notes != nil || trailing && len(decimals) > 1 {
		t.apply(map[int]mend{column: t.zerosAreKept(column, fractions)})
	}
	return notes
}

// mendColumns turns dates into numbers, codes into words and None into missing cells. It may add a
// note or an error to a use.
func (t *Table) mendColumns(uses []use) {
	mends, strays := map[int]mend{}, map[int]*strayCells{}
	for column, u := range uses {
		switch c := &t.Columns[column]; {
		case u.kind == numberColumn && c.WordCells > 0:
			mends[column] = wordsAreMissing
		case u.kind == textColumn && len(c.Padded) > 0:
			mends[column] = t.zerosAreKept(column, false)
		case u.kind == dateColumn:
			strays[column] = &strayCells{among: c.NumberCells + c.WordCells}
			mends[column] = t.datesAreSeconds(column, u.dayFirst, strays[column])
			uses[column].order, uses[column].digits = t.orderOf(column, u), t.types[column].isDate() && c.NumberCells > 0
		}
	}
	t.apply(mends)
	for _, column := range sortedKeys(strays) {
		switch u, stray := &uses[column], strays[column]; {
		case stray.count == 0:
		case 10*stray.count > stray.among && stray.count > 1 || stray.count == stray.among:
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

func (s *strayCells) add(row int, spelled func() string) {
	if s.count++; s.count == 1 {
		s.row, s.first = row, spelled()
	}
}

func (t *Table) datesAreSeconds(column int, dayFirst bool, strays *strayCells) mend {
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
