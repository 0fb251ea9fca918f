package text

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
)

// Options say what is known about a table before it is read.
type Options struct {
	// NumbersOnly says that no row holds a word.
	NumbersOnly bool
	// Names are names that a header is expected to have.
	Names []string
	// Complete says that the columns are known from training: Names are all that are needed.
	Complete bool
	// IsValue, if set, recognises words that occur in rows.
	IsValue func(string) bool
	// Separator is 0 unless it is known.
	Separator byte
	// NumberName is a number that is expected among the names, unless it could be a column's position.
	NumberName string

	// Encoding names that of the file, or if Remembered that of the training data.
	Encoding   string
	Remembered bool
	// DecimalMark is the training data's, which holds unless the file shows otherwise.
	DecimalMark string
	// AsReleased keeps the first release's readings where they were later corrected.
	AsReleased bool

	// OnBadRow, if set, is told of a row whose cells do not fit the columns. That row is then
	// given like any other, cut or padded to the width, and does not end the reading.
	OnBadRow func(error)
}

// A Table reads the rows of a file, past its titles, header, comments and blank lines.
type Table struct {
	*Lines
	Numbers   Numbers
	Separator byte
	// Header holds Width distinct names, or is nil.
	Header []string
	// Width is the number of cells in a row; 0 in a file without any. Padded also
	// counts the empty cells that end every row.
	Width, Padded int

	// Values holds the present row if it was all numbers in their usual spelling, which 007 is not, and Cells is
	// then nil. Integers says that they were all spelled as such, in 15 digits at most.
	Values   []float64
	Integers bool
	Cells    [][]byte
	// FirstRows holds the cells of a few rows ahead, unless the options say NumbersOnly.
	FirstRows [][]string
	// Raw is the row's first line, and RowLine its number.
	Raw     []byte
	RowLine int

	options                   Options
	splitter                  splitter
	head                      head
	err                       error
	textRows                  int // rows in a run that were not all numbers
	comments, repeated, empty int
	firstEmptyLine            int
	hashes                    hashLines
	// swallowing counts the rows whose quoted cell holds what look like further rows.
	swallowing, firstSwallowingLine int
}

// NewTable finds out how lines are laid out, and stops before the first row.
func NewTable(lines *Lines, options Options) (*Table, error) {
	t := &Table{Lines: lines, Separator: options.Separator, options: options}
	if options.Encoding != "" {
		if err := lines.useEncoding(options.Encoding, options.Remembered); err != nil {
			return nil, err
		}
	}
	if options.NumbersOnly && t.startsPlain() {
		return t, nil
	}
	comments := t.skipPreamble()
	if t.Separator == 0 {
		t.Separator = findSeparator(lines, options)
	}
	rows := 1000
	if options.NumbersOnly {
		rows = 32
	}
	s := takeSample(lines, t.Separator, rows)
	if lines.Err() != nil {
		return nil, lines.Err()
	}
	t.splitter = splitter{lines: lines, separator: t.Separator}
	var commentCells [][]byte
	if len(comments) > 0 {
		commentCells, _ = Split(nil, comments[len(comments)-1].text[1:], t.Separator)
	}
	t.head = findHead(s, copyCells(commentCells), options)
	t.Width, t.Padded = t.head.width, t.head.padded
	if t.Width == 0 && len(s.records) > 0 {
		t.Width = 1 // so that Next reports what is wrong with the rows
	}
	t.Widen(t.Width)

	t.Numbers = Numbers{commaSeparated: t.Separator == ',', remembered: options.DecimalMark, asReleased: options.AsReleased}
	for _, r := range s.records {
		if r.line > t.head.above {
			if !options.NumbersOnly {
				t.FirstRows = append(t.FirstRows, r.cells)
			}
			for _, cell := range r.cells {
				t.Numbers.Parse([]byte(cell))
			}
		}
	}
	t.Numbers.settle()
	t.Numbers.doubtful = [2]string{}
	t.expectHashRows(comments)

	for lines.Line() < t.head.above {
		line, ok := lines.Next()
		if !ok {
			break
		}
		if certain, _ := isComment(line); !certain {
			_ = t.splitter.split(line) // takes in a header's further lines; a title may be anything
		}
	}
	return t, lines.Err()
}

// startsPlain sets the table up if its first rows are integers and commas, which leaves nothing
// to find out. That halves the cost of a small shard.
func (t *Table) startsPlain() bool {
	t.hold()
	defer t.rewind()
	width := 0
	for range 2 {
		line, _ := t.Lines.Next()
		cells := bytes.Count(line, []byte{','}) + 1
		if cells < 2 || cells > MaxColumns || width != 0 && cells != width {
			return false
		}
		if ok, integers := new(Numbers).Row(line, ',', make([]float64, cells)); !ok || !integers {
			return false
		}
		width = cells
	}
	t.Separator, t.Padded, t.splitter = ',', width, splitter{lines: t.Lines, separator: ','}
	t.Numbers.commaSeparated = true
	t.Numbers.settle()
	t.Widen(width)
	return true
}

// Widen sets the width before the first row is read, to take in empty cells that end every row.
func (t *Table) Widen(width int) {
	t.Width, t.Values = width, make([]float64, width)
	if t.head.names != nil {
		t.Header = UniqueNames(slices.Concat(t.head.names, make([]string, width))[:width])
	}
}

// Repeats returns the earlier column that has this column's name in the file, or -1.
func (t *Table) Repeats(column int) int {
	if column >= len(t.head.names) || t.head.names[column] == "" || t.head.names[column] == t.Header[column] {
		return -1
	}
	return slices.Index(t.head.names[:column], t.head.names[column])
}

// skipPreamble passes blank lines, comments and Excel's "sep=;", and returns the comments.
func (t *Table) skipPreamble() (comments []comment) {
	for {
		t.hold()
		line, ok := t.Lines.Next()
		certain, _ := isComment(line)
		bare := bytes.Trim(line, `"`)
		switch {
		case certain:
			comments = keepComment(comments, comment{t.Line(), trim(line)})
		case len(bare) == 5 && bytes.HasPrefix(bare, []byte("sep=")) && bytes.ContainsAny(bare[4:], ",;:|\t "):
			t.Separator = bare[4]
		case !ok || len(trim(bytes.Trim(line, ",;\t "))) > 0:
			t.rewind()
			return comments
		}
	}
}

// Next moves to the next row.
func (t *Table) Next() bool {
	for t.err == nil {
		if cell := t.Numbers.contradicted(); cell != "" {
			t.err = ErrorAt(t.Name, t.RowLine, "points and commas are both in use by now, so %s has two readings; save the numbers without thousands marks", Quote(cell))
			break
		}
		if waiting := t.hashes.waiting; len(waiting) > 0 {
			t.Raw, t.RowLine, t.hashes.waiting = waiting[0].text, waiting[0].line, waiting[1:]
			return t.cut(t.Raw)
		}
		line, ok := t.Lines.Next()
		if !ok {
			t.err = t.Lines.Err()
			break
		}
		t.Raw, t.RowLine, t.Cells = line, t.Line(), nil
		// A table with words would otherwise be parsed twice.
		if t.textRows < 8 || t.textRows%64 == 0 {
			t.Numbers.sawPadded = false
			if ok, t.Integers = t.Numbers.Row(line, t.Separator, t.Values); ok && (!t.Numbers.sawPadded || t.options.NumbersOnly) {
				t.textRows = 0
				return true
			}
		}
		t.textRows++
		if t.cut(line) {
			return true
		}
	}
	return false
}

// Cut fills Cells for a row that Next left in Values.
func (t *Table) Cut() {
	if t.Cells == nil {
		t.cut(t.Raw)
	}
}

// Cell returns one cell of the row. The first and the last, where labels are, cost no cutting.
func (t *Table) Cell(column int) []byte {
	if t.Cells == nil && t.Separator != ' ' && t.Width > 1 {
		switch column {
		case 0:
			return trim(t.Raw[:bytes.IndexByte(t.Raw, t.Separator)])
		case t.Width - 1:
			return trim(t.Raw[bytes.LastIndexByte(t.Raw, t.Separator)+1:])
		}
	}
	t.Cut()
	return t.Cells[column]
}

// cut fills Cells, unless the line is no row or is faulty.
func (t *Table) cut(line []byte) bool {
	certain, hash := isComment(line)
	if hash && !certain && !t.options.NumbersOnly {
		hash = !t.startsRow(line)
	} else if certain && t.isHashRow(line) {
		hash, t.hashes.rows, t.hashes.firstLine = false, t.hashes.rows+1, cmp.Or(t.hashes.firstLine, t.RowLine)
	}
	if hash {
		t.comments++
		return false
	}
	if t.err = t.splitter.split(line); t.err != nil {
		// A quote that runs past its line leaves it open where the next row starts.
		return t.Line() == t.RowLine && t.Lines.Err() == nil && t.passBadRow()
	}
	cells := t.splitter.cells
	switch used := filled(cells); {
	case used == 0 && (t.Width > 1 || string(line) != `""`):
		// With one column, a pair of quotes is how a missing value differs from a blank line.
		if len(cells) > 1 {
			t.empty, t.firstEmptyLine = t.empty+1, cmp.Or(t.firstEmptyLine, t.RowLine)
		}
		return false
	case len(cells) < t.Width || used > t.Width:
		t.err = ErrorAt(t.Name, t.RowLine, "the row has %s where %d are expected: %s",
			Count(len(cells), "cell"), t.Width, Quote(string(bytes.Join(cells, []byte{t.Separator}))))
		return t.passBadRow()
	case t.repeatsHeader(cells[:used]):
		t.repeated++
		return false
	}
	if t.Line() > t.RowLine && slices.ContainsFunc(cells, t.holdsRows) {
		t.swallowing, t.firstSwallowingLine = t.swallowing+1, cmp.Or(t.firstSwallowingLine, t.RowLine)
	}
	t.Cells = cells[:t.Width]
	return true
}

// passBadRow hands the row's fault to [Options.OnBadRow], if that is set.
func (t *Table) passBadRow() bool {
	if t.options.OnBadRow == nil {
		return false
	}
	t.options.OnBadRow(t.err)
	t.err, t.Cells = nil, slices.Concat(t.splitter.cells, make([][]byte, t.Width))[:t.Width]
	return true
}

// holdsRows reports whether a cell has as many separators as its lines would have as rows, which is
// what two stray quotes make of the rows between them.
func (t *Table) holdsRows(cell []byte) bool {
	ends := bytes.Count(cell, []byte{'\n'})
	return ends > 0 && t.Width > 1 && bytes.Count(cell, []byte{t.Separator}) >= ends*(t.Width-1)
}

func (t *Table) repeatsHeader(cells [][]byte) bool {
	return t.Header != nil && !t.head.unsure && slices.EqualFunc(cells, t.head.names[:filled(t.head.names)],
		func(cell []byte, name string) bool { return string(cell) == name })
}

// Err is why Next returned false, or nil at the end of the file.
func (t *Table) Err() error { return t.err }

// Notes tells what was passed over or guessed so far.
func (t *Table) Notes() []string {
	var notes []string
	note := func(format string, args ...any) { notes = append(notes, t.Name+": "+fmt.Sprintf(format, args...)) }
	if titles := t.head.titles; len(titles) > 0 {
		note("skipped %s above the table, from line %d: %s", Count(len(titles), "title line"), titles[0].line, Quote(cmp.Or(titles[0].cells...)))
	}
	if t.head.unsure {
		note("took line %d for the header, not for a row", t.head.above)
	}
	if t.comments > 0 {
		note("skipped %s among the rows", Count(t.comments, "# comment"))
	}
	if t.hashes.rows > 0 {
		note("took %s starting with # for rows, not for comments, from line %d", Count(t.hashes.rows, "line"), t.hashes.firstLine)
	}
	if t.swallowing > 0 {
		note("the quote on line %d is closed only on a later line, and what lies between looks like rows but is read as one cell (%s in all); if the quote is stray, remove it",
			t.firstSwallowingLine, Count(t.swallowing, "such cell"))
	}
	if t.assumedOn > 0 && !t.options.NumbersOnly {
		note("line %d is not UTF-8, so Windows-1252 was assumed; --encoding names another", t.assumedOn)
	}
	if t.empty > 0 {
		note("skipped %s of only separators, from line %d", Count(t.empty, "row"), t.firstEmptyLine)
	}
	if t.repeated > 0 {
		note("skipped %s of the header among the rows", Count(t.repeated, "repeat"))
	}
	for m, cell := range t.Numbers.doubtful {
		if cell != "" && t.Numbers.groups[m] {
			note("read the mark in numbers like %s as a thousands mark", Quote(cell))
		} else if cell != "" && !t.Numbers.decimal[m] && (mark(m) == comma || t.Separator == ';') {
			note("read the mark in numbers like %s as a decimal mark", Quote(cell))
		}
	}
	return notes
}
