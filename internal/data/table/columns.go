package table

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gaggle/gaggle/internal/data/text"
)

const (
	// maxValues bounds the features that one text column gives.
	maxValues = 256
	// MaxCategories bounds the codes of a coded column. Rarer values count as missing.
	MaxCategories = 4096
	// fewValues is the most that still looks like a list of choices in a small table.
	fewValues = 20
)

type columnKind int

const (
	leftOut columnKind = iota
	numberColumn
	textColumn
	dateColumn
)

// A use is what training makes of a column.
type use struct {
	kind columnKind
	// why completes "left out, as", and note is a sentence about a column that is used.
	why, note string
	// err says that the table cannot be trained on with this column.
	err error
	// dayFirst is the order that a column of dates is read in. order and digits go into its [Column].
	dayFirst, digits bool
	order            Type
}

func without(why string, args ...any) use { return use{why: fmt.Sprintf(why, args...)} }

// chooseUses decides on every column but the label. coded is [Options.Coded].
func (s *Summary) chooseUses(label int, coded bool) []use {
	uses := make([]use, s.Width)
	for column := range uses {
		if column != label {
			uses[column] = s.useOf(column, coded)
		}
	}
	if slices.ContainsFunc(uses, func(u use) bool { return u.kind != leftOut || u.err != nil }) {
		return uses
	}
	// In a table of x and y, the rising x is what its user means to learn from.
	for column, u := range uses {
		if column != label && s.types[column] == "" && !s.isID(column, coded) && s.countsRows(column, coded) && u.why != "" {
			uses[column] = use{kind: numberColumn, note: s.Column(column) + " counts the rows, and is trained on only because no other column is left"}
		}
	}
	return uses
}

func (s *Summary) useOf(column int, coded bool) use {
	c, given := &s.Columns[column], s.types[column]
	words := c.WordCells
	if !s.asReleased {
		words -= s.blankCells(c)
	}
	switch {
	case given == ignored:
		return without("--ignore names it")
	case given == "" && s.isID(column, coded):
		return without("it numbers the rows")
	case c.NumberCells+c.WordCells == 0, given == Number && c.NumberCells+words == 0:
		return without("it is empty")
	case given.isDate():
		return s.useOfDates(column)
	case given == Category && c.distinct() > maxWords:
		return use{err: fmt.Errorf("%s: %s has more than the limit of %d different values for a category; leave it out with --ignore", s.Name, s.Column(column), maxWords)}
	case given == Category:
		return use{kind: textColumn}
	case given == Number && words > 0:
		return use{err: s.strayWord(column)}
	case words == 0 && c.NumberCells > 0:
		return s.useOfNumbers(column, coded)
	case coded && c.holdsDates():
		return s.useOfDates(column)
	case c.NumberCells > 0 && !s.mixesOnPurpose(c):
		return use{err: s.strayWord(column)}
	}
	return s.useOfWords(column, coded)
}

func (s *Summary) useOfNumbers(column int, coded bool) use {
	c, u := &s.Columns[column], use{kind: numberColumn}
	if c.WordCells > 0 {
		u.note = fmt.Sprintf("in %s, %s among the numbers is read as missing", s.Column(column), c.someWords(3))
	}
	switch counts := s.countsRows(column, coded); {
	case s.types[column] == Number:
	case counts && s.asReleased:
		u.note = fmt.Sprintf("%s counts the rows and is trained on; if it is an id, leave it out with --ignore %s", s.Column(column), s.labelFlag(column))
	case s.asReleased:
	case counts:
		return without("it counts the rows; %s keeps it", s.typeFlag(column, Number))
	case c.isConstantButForRounding():
		return without("it is constant but for rounding; %s keeps it", s.typeFlag(column, Number))
	case c.holdsCodes() && c.repeatsEnough(coded):
		return use{kind: textColumn, note: fmt.Sprintf("%s has leading zeros, so it is read as categories; %s reads it as amounts", s.Column(column), s.typeFlag(column, Number))}
	case c.holdsCodes():
		u.note = fmt.Sprintf("%s has leading zeros, but is read as amounts for its many different values; if they are codes, give %s or leave it out with --ignore",
			s.Column(column), s.typeFlag(column, Category))
	}
	return u
}

func (s *Summary) useOfWords(column int, coded bool) use {
	c := &s.Columns[column]
	distinct, cells := c.distinctWords()+c.distinctNumbers(), c.NumberCells+c.WordCells
	switch {
	case distinct > fewValues && (c.holdsDates() && !s.asReleased || c.allWords(dateWord)) && (!coded || !c.repeatsEnough(coded)),
		distinct == cells && cells > 2 && c.holdsDates():
		return without("it holds dates or times; %s makes features of them", s.typeFlag(column, Date))
	case distinct == cells && cells > 2:
		return without("it is different text in every row")
	case !c.repeatsEnough(coded):
		return without("it is text with too many different values; %s keeps the commonest", s.typeFlag(column, Category))
	case c.NumberCells > 0 && len(c.Words) == 0:
		return use{kind: textColumn, note: s.Column(column) + " has rare words among its numbers, so all of it is read as text"}
	case c.NumberCells > 0:
		example := slices.Min(sortedKeys(c.Words))
		return use{kind: textColumn, note: fmt.Sprintf("%s has words such as %s among its numbers, so all of it is read as text", s.Column(column), text.Quote(example))}
	}
	return use{kind: textColumn}
}

// repeatsEnough reports whether a model could learn something of each value.
func (c *ColumnSummary) repeatsEnough(coded bool) bool {
	distinct, most := c.distinct(), maxDistinct
	if coded {
		most = maxWords
	} else if c.Thinning > 0 {
		return false
	}
	return distinct <= fewValues || distinct <= most && 2*distinct <= c.NumberCells+c.WordCells
}

// mixesOnPurpose tells choices such as 2, 3 and "4+", and codes, from numbers with slips among them.
func (s *Summary) mixesOnPurpose(c *ColumnSummary) bool {
	words := c.distinctWords()
	numbers, cells, distinct := c.NumberCells, c.NumberCells+c.WordCells, words+c.distinctNumbers()
	if c.allWords(infiniteWord) {
		return false
	}
	rare := c.WordCells == 1 || 20*c.WordCells <= cells
	few := c.distinctNumbers() <= fewValues && 2*c.distinctNumbers() <= numbers
	manyCodes := words > fewValues/2 || words > 2 && 4*distinct > 3*cells && c.allWords(digitWord)
	if numbers < c.WordCells || !rare && !c.Fractional && (few || manyCodes) {
		return true
	}
	// A slip does not come back, and is not spelled as a code is.
	const often = 3
	recur := c.WordCells >= often*words
	codes := c.allWords(codeWord) && (recur && 2*distinct <= cells || words >= often && !rare)
	return !s.asReleased && (codes || few && recur && (!rare || !c.Fractional && c.allWords(digitWord)))
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

func (s *Summary) strayWord(column int) error {
	c := &s.Columns[column]
	if s.sites != nil {
		return s.strayWordAtSites(column)
	}
	if c.FirstWord == "" {
		return fmt.Errorf("%s: %s has %s among its numbers; empty such cells, or name them with --missing", s.Name, s.Column(column), c.someWords(3))
	}
	// The column's name is the file's content, which an error may hold only in quotes.
	cause := fmt.Sprintf("is not a number, as the rest of the column is; correct it or leave the cell empty, or else name it with --missing or give --type %d=category", column+1)
	if isInfiniteWord(c.FirstWord) {
		cause = "is infinite or too large to train on; correct it or leave the cell empty"
	} else if s.types[column] == Number {
		cause = "is not a number, as --type says the column is; correct it, or name it with --missing"
	}
	return s.CellError(c.FirstWordLine, column, c.FirstWord, cause)
}

func (s *Summary) isUnnamed(column int) bool {
	return s.Header == nil || strings.HasPrefix(s.Header[column], "Unnamed: ")
}

// ends are the first and the last column that are not ignored.
func (s *Summary) ends() (first, last int) {
	for first < s.Width-1 && s.types[first] == ignored {
		first++
	}
	for last = s.Width - 1; last > first && s.types[last] == ignored; {
		last--
	}
	return first, last
}

var idName = text.Pattern(`^(?i:#|nr?\.?|no\.?|row|index|idx|id|.*[ _.-](id|index|no|number))$|[a-z](Id|ID|Number)$`)

// isIndex recognises pandas' index and a numeric id. In a file that is sorted by label,
// either would give the label away.
func (s *Summary) isIndex(column int) bool {
	if s.Header == nil {
		return false
	}
	if strings.HasPrefix(s.Header[column], "Unnamed: 0") {
		return true
	}
	if !idName().MatchString(s.Header[column]) || s.Columns[column].NumberCells < s.Rows {
		return false
	}
	c := &s.Columns[column]
	return !c.Fractional && s.Rows > 2 && (c.Rising || c.distinctNumbers() == s.Rows && s.Rows > fewValues && strings.HasSuffix(text.Fold(s.Header[column]), "id"))
}

// isID is isIndex for a table of any length, and for a coded one whatever the order of its rows.
func (s *Summary) isID(column int, coded bool) bool {
	if s.isIndex(column) || s.Header == nil || s.asReleased {
		return s.isIndex(column)
	}
	name := s.Header[column]
	return idName().MatchString(name) && s.Columns[column].isUnique() && (coded && s.Rows > 2 || s.Rows > fewValues && strings.HasSuffix(text.Fold(name), "id"))
}

// countsRows recognises a counter under any name, also after some rows were taken out: whole numbers
// so close together that a measurement would have given one of them twice.
func (s *Summary) countsRows(column int, coded bool) bool {
	const fewestRows, widestStep, expectedTwins, clockTime = 10, 4, 5, 1e9
	c, rows := &s.Columns[column], float64(s.Rows)
	span := c.Highest - c.Lowest + 1
	if s.Rows < fewestRows || span > widestStep*rows || c.Lowest > clockTime || !c.isUnique() {
		return false
	}
	if span == rows && (c.Lowest == 0 || c.Lowest == 1) && s.Rows > fewValues && !s.asReleased {
		return true
	}
	return (coded || c.Rising) && s.comparedPairs() >= 2*expectedTwins*span
}

// isConstantButForRounding recognises 0.3 beside 0.30000000000000004, which scaling would blow up into
// a feature. A few values may also differ as they do after a passage through 32 bits.
func (c *ColumnSummary) isConstantButForRounding() bool {
	span, size := c.Highest-c.Lowest, max(c.Highest, -c.Lowest)
	few := c.distinctNumbers() <= fewValues/2
	return c.Fractional && span > 0 && (span <= 1e-14*size || few && span <= 1.2e-7*size && size < 1e6 || c.distinctNumbers() <= fewValues && size < 1e-14 && c.Lowest <= 0 && c.Highest >= 0)
}

// holdsCodes recognises numbers that are nearly all padded with zeros to one length, as postal codes are.
func (c *ColumnSummary) holdsCodes() bool {
	length, padded := 0, 0
	for _, n := range sortedKeys(c.Padded) {
		if c.Padded[n] > padded {
			length, padded = n, c.Padded[n]
		}
	}
	if padded == 0 || padded == 1 && c.NumberCells > fewValues {
		return false
	}
	full := c.Unnamed.Digits[length]
	for bits, cells := range c.Numbers {
		if value := math.Float64frombits(bits); value >= math.Pow10(length-1) && value < math.Pow10(length) && value == math.Trunc(value) {
			full += cells << c.Thinning
		}
	}
	return 10*(padded+full) >= 9*c.NumberCells
}

// describeColumns has a note for each column that is left out or read in a way that could surprise.
func (s *Summary) describeColumns(uses []use) (notes []string) {
	for column, u := range uses {
		switch {
		case s.types[column] == ignored:
		case u.why != "":
			notes = append(notes, fmt.Sprintf("%s: left out %s, as %s", s.Name, s.Column(column), u.why))
		case u.note != "":
			notes = append(notes, s.Name+": "+u.note)
		}
	}
	return FewNotes(notes)
}
