package dataset

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/gaggle/gaggle/internal/data/grid"
	"github.com/gaggle/gaggle/internal/data/text"
)

// maxDistinct bounds the different values that are remembered of one column.
const maxDistinct = maxClasses

// A survey is a table that has been read but not yet understood.
type survey struct {
	*text.Table
	cells    *grid.Grid
	profiles []profile
	// named is the label's column if the user named one, or -1.
	named int
}

// A profile is what reading showed of one column.
type profile struct {
	missing, wordCells int
	// words holds each word at its code. Those past maxDistinct share the code after the last.
	words         []string
	codes         map[string]int
	firstWordLine int
	// spellings has the user's own spelling of each number, by its bits, in columns that may be the label.
	spellings map[uint64]string
}

func (p *profile) overflows() bool { return len(p.words) > maxDistinct }

func (p *profile) code(word []byte, line int) int {
	p.wordCells++
	if code, ok := p.codes[string(word)]; ok {
		return code
	}
	if p.codes == nil {
		p.codes, p.firstWordLine = map[string]int{}, line
	}
	if !p.overflows() {
		p.words = append(p.words, string(word))
		p.codes[p.words[len(p.words)-1]] = len(p.words) - 1
	}
	return len(p.words) - 1
}

func readSurvey(lines *text.Lines, label string) (*survey, error) {
	var options text.Options
	if label != "" && !text.IsNumber(label) {
		options.Names = []string{label}
	}
	table, err := text.NewTable(lines, options)
	if err != nil {
		return nil, err
	}
	if !table.Next() {
		if table.Err() != nil {
			return nil, table.Err()
		}
		return nil, pathError(lines.Name, ErrNoRows)
	}
	if table.Width < 2 {
		return nil, text.ErrorAt(table.Name, table.RowLine, "%s is one cell, where a row needs features and a label, separated by commas, semicolons or tabs", text.Quote(string(table.Raw)))
	}

	s := &survey{Table: table, cells: grid.New(table.Width), profiles: make([]profile, table.Width)}
	if s.named, err = s.findColumn(label); err != nil {
		return nil, err
	}
	// The first column may be an index, and the last may be empty.
	candidates := []int{0, s.Width - 1}
	if s.Header != nil {
		candidates = append(candidates, 1, s.Width-2)
	}
	if s.named >= 0 {
		candidates = []int{s.named}
	}
	for _, column := range candidates {
		s.profiles[column].spellings = map[uint64]string{}
	}
	for more := true; more; more = table.Next() {
		s.addRow(candidates)
	}
	s.cells.Complete()
	return s, table.Err()
}

// findColumn reads --label: a name, or else a position. It returns -1 for "".
func (s *survey) findColumn(label string) (int, error) {
	if label == "" {
		return -1, nil
	}
	if column := newNameIndex(s.Header).find(label); column >= 0 {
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
	return 0, fmt.Errorf("%s has no column %q; its columns are %s", s.Name, label, quoteSome(s.Header, 20))
}

func (s *survey) addRow(candidates []int) {
	row := s.Values
	for column, cell := range s.Cells {
		var ok bool
		if row[column], ok = s.Numbers.Parse(cell); ok {
			continue
		}
		if p := &s.profiles[column]; text.IsMissing(cell) {
			row[column], p.missing = grid.Missing(), p.missing+1
		} else {
			row[column] = grid.Word(p.code(cell, s.RowLine))
		}
	}
	for column, value := range row {
		if math.Abs(value) <= maxMagnitude || !grid.IsNumber(value) {
			continue
		}
		// Most likely an id such as 12e345, which then goes the way of any other word.
		s.Cut()
		row[column] = grid.Word(s.profiles[column].code(s.Cells[column], s.RowLine))
	}
	for _, column := range candidates {
		spellings, value := s.profiles[column].spellings, row[column]
		if len(spellings) > maxDistinct || !grid.IsNumber(value) {
			continue
		}
		if _, seen := spellings[math.Float64bits(value)]; !seen {
			s.Cut()
			spellings[math.Float64bits(value)] = string(s.Cells[column])
		}
	}
	s.cells.Append(row)
}

func (s *survey) rows() int { return s.cells.Rows() }

func (s *survey) numberCells(column int) int {
	return s.rows() - s.profiles[column].missing - s.profiles[column].wordCells
}

// A tally describes the numbers of a column.
type tally struct {
	distinct        int // up to just over maxDistinct
	lowest, highest float64
	fractional      bool
	rising          bool // in every row
}

func (s *survey) tally(column int) tally {
	t := tally{lowest: math.Inf(1), highest: math.Inf(-1), rising: s.numberCells(column) == s.rows()}
	seen := map[uint64]bool{}
	for _, cell := range s.cells.Column(column) {
		if !grid.IsNumber(cell) {
			continue
		}
		if bits := math.Float64bits(cell); len(seen) <= maxDistinct && !seen[bits] {
			seen[bits] = true
		}
		t.rising = t.rising && cell > t.highest
		t.fractional = t.fractional || cell != math.Trunc(cell)
		t.lowest, t.highest = min(t.lowest, cell), max(t.highest, cell)
	}
	t.distinct = len(seen)
	return t
}

// spell returns a cell as text. A number keeps a spelling such as 007 or +1, while 3.0 is 3,
// so that a file gives the same labels however a spreadsheet has saved it.
func (s *survey) spell(column int, cell float64) string {
	p := &s.profiles[column]
	if !grid.IsNumber(cell) {
		return p.words[grid.Code(cell)]
	}
	if own, ok := p.spellings[math.Float64bits(cell)]; ok && (strings.Trim(own, "+0123456789") == "" || strings.ContainsAny(own, "%$€£¥")) {
		return own
	}
	return formatNumber(cell)
}
