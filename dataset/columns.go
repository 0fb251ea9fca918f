package dataset

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/gaggle/gaggle/dataset/internal/grid"
	"github.com/gaggle/gaggle/dataset/internal/text"
)

const (
	// maxValues bounds the features that one text column gives.
	maxValues = 256
	// fewValues is the most that still looks like a list of choices in a small table.
	fewValues = 20
)

type columnKind int

const (
	leftOut columnKind = iota
	numberColumn
	textColumn
)

// kindOf says how a column that is not the label is used, and why if it is left out.
func (s *survey) kindOf(column int) (kind columnKind, why string, err error) {
	p, numbers := &s.profiles[column], s.numberCells(column)
	cells := numbers + p.wordCells
	switch {
	case s.isIndex(column):
		return leftOut, "it numbers the rows", nil
	case cells == 0:
		return leftOut, "it is empty", nil
	case p.wordCells == 0:
		return numberColumn, "", nil
	}

	distinct := len(p.words)
	if numbers > 0 {
		t := s.tally(column)
		distinct += t.distinct
		// Words and numbers do mix in choices such as 2, 3, "4+", and in codes.
		rare := p.wordCells == 1 || 20*p.wordCells <= cells
		choices := !t.fractional && t.distinct <= fewValues && 2*t.distinct <= numbers
		codes := len(p.words) > fewValues/2 && !t.fractional
		if numbers >= p.wordCells && (rare || !choices && !codes) || !slices.ContainsFunc(p.words, isFiniteWord) {
			return leftOut, "", s.strayWord(column)
		}
	}
	switch {
	case distinct == cells && cells > 2:
		return leftOut, "it is different text in every row", nil
	case distinct > maxDistinct || distinct > fewValues && 2*distinct > cells:
		return leftOut, "it is text with too many different values", nil
	}
	return textColumn, "", nil
}

func isFiniteWord(word string) bool { return !text.IsInfinite(word) && !text.IsNumber(word) }

func (s *survey) strayWord(column int) error {
	p := &s.profiles[column]
	cause := "is not a number, as the rest of the column is; correct it or leave the cell empty"
	if !isFiniteWord(p.words[0]) {
		cause = "is infinite or too large to train on; correct it or leave the cell empty"
	}
	return s.CellError(p.firstWordLine, column, p.words[0], cause)
}

func (s *survey) isUnnamed(column int) bool {
	return s.Header == nil || strings.HasPrefix(s.Header[column], "Unnamed: ")
}

var idName = regexp.MustCompile(`^(?i:#|nr?\.?|no\.?|row|index|idx|id|.*[ _.-](id|index|no|number))$|[a-z](Id|ID|Number)$`)

// isIndex recognises pandas' index and a numeric id. In a file that is sorted by label,
// either would give the label away.
func (s *survey) isIndex(column int) bool {
	if s.Header == nil {
		return false
	}
	if strings.HasPrefix(s.Header[column], "Unnamed: 0") {
		return true
	}
	if !idName.MatchString(s.Header[column]) || s.numberCells(column) < s.rows() {
		return false
	}
	t := s.tally(column)
	return !t.fractional && s.rows() > 2 && (t.rising || t.distinct == s.rows() && s.rows() > fewValues && strings.HasSuffix(text.Fold(s.Header[column]), "id"))
}

// A columnEncoder turns the cells of one column into features.
type columnEncoder struct {
	*Column
	// slots has the feature of each text cell, by its bits.
	slots map[uint64]int
}

// describeColumns chooses the feature columns, with a note for each that is left out.
func (s *survey) describeColumns(label int) (kinds []columnKind, notes []string, err error) {
	kinds = make([]columnKind, s.Width)
	for column := range kinds {
		if column == label {
			continue
		}
		var why string
		if kinds[column], why, err = s.kindOf(column); err != nil {
			return nil, nil, err
		}
		if why != "" {
			notes = append(notes, fmt.Sprintf("%s: left out %s, as %s", s.Name, s.Column(column), why))
		}
	}
	return kinds, fewNotes(notes), nil
}

// fit takes the statistics of the feature columns from the training rows alone.
func (s *survey) fit(kinds []columnKind, training []bool, scaled bool) (encoders []columnEncoder, notes []string) {
	sums, counts, rows := s.gather(kinds, training)
	var gaps gapCount
	for column, kind := range kinds {
		c := &Column{Position: column + 1, Scale: 1}
		if s.Header != nil {
			c.Name = s.Header[column]
		}
		encoder := columnEncoder{Column: c}
		switch {
		case kind == leftOut:
			continue
		case kind == numberColumn && scaled:
			c.Fill, c.Mean, c.Scale = sums[column].mean(), sums[column].mean(), sums[column].scale(rows)
		case kind == numberColumn:
			c.Fill = sums[column].mean()
		case len(counts[column]) == 0:
			notes = append(notes, fmt.Sprintf("%s: left out %s, as it is empty in the training rows", s.Name, s.Column(column)))
			continue
		default:
			encoder.slots = s.fitText(c, counts[column])
			notes = append(notes, s.caseNote(column, c.Values)...)
			if len(counts[column]) > maxValues {
				notes = append(notes, fmt.Sprintf("%s: of the %d values in %s, only the %d commonest are told apart", s.Name, len(counts[column]), s.Column(column), maxValues))
			}
		}
		gaps.add(s.Column(column), s.profiles[column].missing)
		encoders = append(encoders, encoder)
	}
	return encoders, append(fewNotes(notes), gaps.missingNote(s.Name)...)
}

func (s *survey) gather(kinds []columnKind, training []bool) (sums []moments, counts []map[uint64]int, rows int) {
	sums, counts = make([]moments, s.Width), make([]map[uint64]int, s.Width)
	for column, kind := range kinds {
		if kind == textColumn {
			counts[column] = map[uint64]int{}
		}
	}
	for index, row := range s.cells.All() {
		if !training[index] {
			continue
		}
		rows++
		for column, cell := range row {
			if kinds[column] == numberColumn && grid.IsNumber(cell) {
				sums[column].add(cell)
			} else if bits := math.Float64bits(cell); kinds[column] == textColumn && bits != math.Float64bits(grid.Missing()) {
				counts[column][bits]++
			}
		}
	}
	return sums, counts, rows
}

func (s *survey) fitText(c *Column, counts map[uint64]int) (slots map[uint64]int) {
	column, total := c.Position-1, 0
	for _, count := range counts {
		total += count
	}
	cells := s.sortedCells(column, slices.Collect(maps.Keys(counts)))
	if len(cells) > maxValues {
		slices.SortStableFunc(cells, func(a, b float64) int {
			return cmp.Compare(counts[math.Float64bits(b)], counts[math.Float64bits(a)])
		})
		cells = cells[:maxValues]
	}
	slots = map[uint64]int{}
	for slot, cell := range cells {
		bits := math.Float64bits(cell)
		slots[bits] = slot
		c.Values, c.Shares = append(c.Values, s.spell(column, cell)), append(c.Shares, float64(counts[bits])/float64(total))
	}
	return slots
}

// encode appends the features of a cell.
func (e columnEncoder) encode(features []float64, cell float64) []float64 {
	missing := math.Float64bits(cell) == math.Float64bits(grid.Missing())
	switch {
	case e.slots == nil && missing:
		return append(features, e.standardised(e.Fill))
	case e.slots == nil:
		return append(features, e.standardised(cell))
	case missing:
		return append(features, e.Shares...)
	}
	slot, seen := e.slots[math.Float64bits(cell)]
	return e.appendOneHot(features, slot, seen)
}

func (c *Column) standardised(value float64) float64 { return (value - c.Mean) / c.Scale }

// appendOneHot gives all zeros for a value that training has not seen.
func (c *Column) appendOneHot(features []float64, slot int, seen bool) []float64 {
	start := len(features)
	features = append(features, make([]float64, len(c.Values))...)
	if seen {
		features[start+slot] = 1
	}
	return features
}

// A gapCount counts cells of some kind, column by column.
type gapCount struct {
	total   int
	columns []string
}

func (g *gapCount) add(column string, cells int) {
	if cells > 0 {
		g.total, g.columns = g.total+cells, append(g.columns, fmt.Sprintf("%d in %s", cells, column))
	}
}

func (g *gapCount) where() string {
	const most = 5
	if len(g.columns) > most {
		return fmt.Sprintf("%s and more in %d others", strings.Join(g.columns[:most], ", "), len(g.columns)-most)
	}
	return strings.Join(g.columns, ", ")
}

func (g *gapCount) missingNote(name string) []string {
	if g.total == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s: filled %s with the training mean: %s", name, text.Count(g.total, "missing cell"), g.where())}
}
