package table

import (
	"context"
	"fmt"
	"io"
	"math"

	"github.com/gaggle/gaggle/internal/data/reader"
	"github.com/gaggle/gaggle/internal/data/text"
)

// A Scanner encodes the rows of a file one at a time, as its schema's training rows were.
// It yields every row, with or without a label, and its memory does not grow with the file.
type Scanner struct {
	rows    reader.Rows
	layout  reader.Layout
	columns []scannedColumn
	// labelAt is the file's label column, or -1.
	labelAt int
	// kept are the file's columns that a [Cursor] copies.
	kept    []int
	labels  []string
	classes vocabulary
	notes   []string
	markers markers
	// recased is the first word that was found in another case.
	recased string
	// regression makes the label a number, which is kept in target.
	regression bool
	target     float64

	features  []float64
	labelText string
	class     int
	labelled  bool
	err       error
}

// A scannedColumn is a column of the schema, found in the file.
type scannedColumn struct {
	*Column
	at                     int
	values                 vocabulary
	cells, missing, unseen int
	firstUnseen            string
	drift                  drift
	// swapped is the first date that fits only the other order of day and month.
	swapped string
}

// Scan starts to read r, which messages call name. Columns are matched by name if the
// file and the training data both have a header, and by position otherwise.
func (s *Schema) Scan(r io.Reader, name string) (*Scanner, error) {
	return Scan(context.Background(), s, reader.SourceOf(r, name))
}

// Scan is [Schema.Scan] within a context and a limit.
func Scan(ctx context.Context, s *Schema, source reader.Source) (*Scanner, error) {
	return scan(ctx, s, source, s.hints(), nil)
}

// scan does not count the columns in kept as unused.
func scan(ctx context.Context, s *Schema, source reader.Source, hints reader.Hints, kept []string) (*Scanner, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	rows, err := reader.Open(ctx, source, hints)
	if err != nil {
		return nil, err
	}
	scanner := &Scanner{rows: rows, layout: rows.Layout(), labels: s.Labels, regression: s.Task == Regression, markers: newMarkers(s.Missing)}
	if scanner.kept, err = findKept(scanner.layout, kept); err != nil {
		return nil, err
	}
	if own, err := s.isOwnShard(scanner.layout); err != nil {
		return nil, err
	} else if own {
		s, scanner.markers = s.shardForm(), markers{}
	}
	scanner.classes = newVocabulary(s.Labels)
	for i := range s.Columns {
		scanner.columns = append(scanner.columns, scannedColumn{Column: &s.Columns[i], values: newVocabulary(s.Columns[i].Values), drift: newDrift(&s.Columns[i])})
	}
	if scanner.layout.Header != nil && s.Label != "" {
		err = scanner.matchByName(s)
	} else {
		err = scanner.matchByPosition(s)
	}
	if err != nil {
		return nil, err
	}
	return scanner, nil
}

// Next moves to the next row. It returns false at the end of the file or at a fault.
func (s *Scanner) Next() bool {
	if s.err != nil {
		return false
	}
	if !s.rows.Next() {
		s.err = s.rows.Err()
		return false
	}
	s.err = s.readRow()
	return s.err == nil
}

func (s *Scanner) readRow() error {
	s.features = s.features[:0]
	for i := range s.columns {
		if err := s.encode(&s.columns[i]); err != nil {
			return err
		}
	}
	s.labelText, s.class, s.labelled = "", -1, false
	if s.labelAt < 0 {
		return nil
	}
	if s.regression {
		s.readTarget()
		return nil
	}
	class, known := s.lookUp(s.classes, s.labelAt)
	if known {
		s.labelText, s.class, s.labelled = s.labels[class], class, true
	} else if !s.markers.isCell(s.rows, s.labelAt) {
		s.labelText, s.labelled = string(s.rows.Text(s.labelAt)), true
	}
	return nil
}

// readTarget leaves a label that is no number as NaN, since a prediction does not need it.
func (s *Scanner) readTarget() {
	var isNumber bool
	cell := s.rows.Text(s.labelAt)
	if s.target, isNumber = s.rows.Number(s.labelAt); !isNumber || math.Abs(s.target) > MaxMagnitude {
		s.target = math.NaN()
	}
	if s.labelled = !s.markers.isCell(s.rows, s.labelAt) && !s.markers.isAmongNumbers(string(cell)); s.labelled {
		s.labelText = string(cell)
	}
}

func (s *Scanner) lookUp(v vocabulary, column int) (index int, found bool) {
	if v.spelled || s.rows.Numbers() == nil {
		if index, found = v.words.exact[string(s.rows.Text(column))]; found {
			return index, true
		}
	}
	if value, ok := s.rows.Number(column); ok {
		index, found = v.byNumber[value]
		return index, found
	}
	cell := s.rows.Text(column)
	if s.markers.isWord(cell) {
		return -1, false
	}
	index = v.words.find(string(cell))
	if index >= 0 && s.recased == "" {
		s.recased = string(cell)
	}
	return index, index >= 0
}

func (s *Scanner) encode(c *scannedColumn) error {
	switch c.cells++; {
	case c.isText():
		s.encodeText(c)
		return nil
	case c.isDate():
		return s.encodeDate(c)
	}

	value, ok := s.rows.Number(c.at)
	if ok && s.markers.isNumber(value) || !ok && s.markers.isBlank(s.rows.Text(c.at)) {
		s.features, c.missing = c.appendMissing(s.features), c.missing+1
		return nil
	}
	feature := c.feature(value)
	switch {
	case !ok:
		return s.cellError(c, "is not a finite number, as the column's training values were")
	case c.isTooFar(feature):
		return s.cellError(c, "is too far from the column's training values")
	}
	s.features = append(s.features, feature)
	c.drift.add(value, s.rows, c.at)
	return nil
}

func (s *Scanner) encodeText(c *scannedColumn) {
	slot, seen := s.lookUp(c.values, c.at)
	if !seen && s.markers.isCell(s.rows, c.at) {
		s.features, c.missing = c.appendMissing(s.features), c.missing+1
	} else if s.features = c.appendValue(s.features, slot, seen); !seen {
		s.countUnseen(c)
	}
}

func (s *Scanner) encodeDate(c *scannedColumn) error {
	if s.markers.isCell(s.rows, c.at) || s.markers.isBlank(s.rows.Text(c.at)) {
		s.features, c.missing = c.appendMissing(s.features), c.missing+1
		return nil
	}
	seconds, open := c.readDate(s.rows.Text(c.at))
	if open {
		return s.cellError(c, openDate)
	}
	if s.features = c.appendDate(s.features, seconds); math.IsNaN(seconds) {
		s.countUnseen(c)
		if c.swapped == "" && c.DateOrder != "" && text.ParseStamp(s.rows.Text(c.at)).Fits(c.DateOrder != DayFirst) {
			c.swapped = string(s.rows.Text(c.at))
		}
		return nil
	}
	c.drift.add(seconds, s.rows, c.at)
	return nil
}

func (s *Scanner) countUnseen(c *scannedColumn) {
	if c.unseen++; c.unseen == 1 {
		c.firstUnseen = string(s.rows.Text(c.at))
	}
}

func (s *Scanner) cellError(c *scannedColumn, cause string) error {
	return s.layout.CellError(s.rows.Line(), c.at, string(s.rows.Text(c.at)), cause)
}

// Features is the row as the model takes it. It is valid until the next call of Next.
func (s *Scanner) Features() []float64 { return s.features }

// Label returns the row's label, if it has one. class is -1 for a label that the schema lacks.
func (s *Scanner) Label() (label string, class int, present bool) {
	return s.labelText, s.class, s.labelled
}

// Target is the class or the number of a row that has a label. It is an error if a regression's label is no number.
func (s *Scanner) Target() (float64, error) {
	switch {
	case !s.regression:
		return float64(s.class), nil
	case math.IsNaN(s.target):
		return s.target, s.layout.CellError(s.rows.Line(), s.labelAt, s.labelText, "is not a finite number, as the label's training values were; correct it or leave the cell empty")
	}
	return s.target, nil
}

// Err is the fault that ended the scan, or nil.
func (s *Scanner) Err() error { return s.err }

// Notes tells what was passed over, filled in or guessed in the rows so far.
func (s *Scanner) Notes() []string { return append(s.plainNotes(), s.driftWarnings()...) }

func (s *Scanner) plainNotes() []string {
	var missing, unseen, undated gapCount
	var odd []string
	for _, c := range s.columns {
		if !c.isCheckbox() {
			missing.add(s.layout.Column(c.at), c.missing)
		}
		if c.swapped != "" {
			odd = append(odd, fmt.Sprintf("%s: in %s, %s has day and month in another order than the training data; if the other dates do too, they are misread, so write them as 2024-12-31",
				s.layout.Name, s.layout.Column(c.at), text.Quote(c.swapped)))
		}
		if c.isDate() {
			undated.add(fmt.Sprintf("%s (first %s)", s.layout.Column(c.at), text.Quote(c.firstUnseen)), c.unseen)
			continue
		}
		odd = append(odd, c.absurdNote(s.layout)...)
		unseen.add(fmt.Sprintf("%s (first %s)", s.layout.Column(c.at), text.Quote(c.firstUnseen)), c.unseen)
	}
	notes := append(append(s.rows.Notes(), s.notes...), missing.missingNote(s.layout.Name, s.columns[0].Coded)...)
	if notes = append(notes, FewNotes(odd)...); undated.total > 0 {
		notes = append(notes, fmt.Sprintf("%s: %s that could not be read as the training data's dates counted as missing: %s", s.layout.Name, text.Count(undated.total, "cell"), undated.where()))
	}
	if s.recased != "" {
		notes = append(notes, fmt.Sprintf("%s: words such as %s were matched to the training data's without regard to case and spacing", s.layout.Name, text.Quote(s.recased)))
	}
	if unseen.total > 0 {
		notes = append(notes, fmt.Sprintf("%s: %s not seen in training counted as none of the known values: %s",
			s.layout.Name, text.Count(unseen.total, "value"), unseen.where()))
	}
	return notes
}
