package table

import (
	"context"
	"errors"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/gaggle/gaggle/internal/data/grid"
	"github.com/gaggle/gaggle/internal/data/text"
)

// A Part is the rows of a table that one site holds, for one job. It answers a coordinator's questions,
// and keeps what it has made of the latest plan. It is not safe for concurrent use.
type Part struct {
	read     func(context.Context, Request) (*Table, error)
	minCount int

	// Each of these stages rests on those above it, and is made again when one of them changes.
	request     Request
	mends       []Mend
	table       *Table
	fingerprint uint64

	labelling *Labelling
	classes   []int32
	hashes    []uint64

	draws      []Draw
	kept, held []int32

	keys   Keys
	sorted []sortedKeyGroup
}

// NewPart names only the values that have at least minCount rows.
func NewPart(read func(context.Context, Request) (*Table, error), minCount int) *Part {
	return &Part{read: read, minCount: minCount}
}

var errBadQuestion = errors.New("the question does not fit the table")

// Answer may be asked by anyone. A question that is out of range gives an error or a panic.
func (p *Part) Answer(ctx context.Context, q *Question) (answer *Answer, err error) {
	if err := p.follow(ctx, &q.Plan); err != nil {
		return nil, err
	}
	switch answer = (&Answer{Fingerprint: p.fingerprint}); {
	case q.Outline != nil:
		answer.Outline = p.outline(q.Outline.Used)
	case q.Values != nil:
		answer.Values = p.values(q.Values)
	case q.Spellings != nil:
		answer.Spellings = p.table.spellingsOf(q.Spellings.Column, p.minCount)
		slices.SortFunc(answer.Spellings, func(a, b Spelling) int { return strings.Compare(a.String(), b.String()) }) // The order of the rows stays here.
	case q.Counts != nil:
		answer.Counts, err = p.counts(q.Counts)
	case q.Sums != nil:
		answer.Sums = p.sums(q.Sums)
	default:
		err = errors.New("this version of gaggle does not know the question; upgrade it")
	}
	return answer, err
}

// Fingerprint is that of the latest [Answer] or [Part.Split].
func (p *Part) Fingerprint() uint64 { return p.fingerprint }

// follow brings each stage up to the plan.
func (p *Part) follow(ctx context.Context, plan *Plan) error {
	done := len(p.mends)
	if p.table == nil || !reflect.DeepEqual(p.request, plan.Request) || !slices.Equal(p.mends, plan.Mends[:min(done, len(plan.Mends))]) {
		*p, done = Part{read: p.read, minCount: p.minCount}, 0
		if err := p.load(ctx, plan.Request); err != nil {
			return err
		}
	}
	stale := p.kept == nil || done < len(plan.Mends)
	// One pass mends a column only once, and the label's may have two mends.
	for mends := plan.Mends[done:]; len(mends) > 0; {
		pass := len(mends)
		if pass > 1 && mends[0].Column == mends[1].Column {
			pass = 1
		}
		p.table.mend(mends[:pass]...)
		mends = mends[pass:]
	}
	p.mends = plan.Mends
	if stale = stale || !reflect.DeepEqual(p.labelling, plan.Labelling); stale {
		p.label(plan.Labelling)
	}
	if stale || !reflect.DeepEqual(p.draws, plan.Draws) {
		p.draw(plan.Draws)
	}
	return nil
}

func (p *Part) load(ctx context.Context, request Request) error {
	asked := request
	if asked.OwnMarkers && asked.Rules.Missing == nil {
		asked.Rules.Missing = []string{}
	}
	t, err := p.read(ctx, asked)
	if err != nil {
		return err
	}
	columns := make([]int, t.Width)
	for column := range columns {
		columns[column] = column
	}
	for _, hash := range t.hashRows(0, columns) {
		p.fingerprint += hash
	}
	p.request, p.table = request, t
	return nil
}

func (p *Part) outline(used []int) Outline {
	t := p.table
	outline := Outline{Rows: t.Rows, DecimalMark: t.reading.DecimalMark}
	for column := range t.Columns {
		c := t.Columns[column].withoutValues()
		if t.types[column] == Category || t.looksLikeIDs(column) && !slices.Contains(used, column) {
			c.Lowest, c.Highest = math.Inf(1), math.Inf(-1)
		}
		outline.Columns = append(outline.Columns, c)
	}
	for _, note := range t.notes {
		outline.Notes = append(outline.Notes, text.Redact(note))
	}
	return outline
}

// looksLikeIDs is wider than [Summary.isID], since a site with few rows cannot tell.
func (s *Summary) looksLikeIDs(column int) bool {
	return s.Header != nil && idName().MatchString(s.Header[column]) || s.isIndex(column)
}

// namedBytes keeps an answer well within the limit on messages.
const namedBytes = 16 << 20

func (p *Part) values(q *ValuesQuestion) []ValueCounts {
	answers := make([]ValueCounts, len(q.Columns))
	for i, column := range q.Columns {
		cells := p.countCells(column)
		if q.Known == nil {
			answers[i].Named = p.name(column, cells, namedBytes/len(q.Columns))
			continue
		}
		for _, value := range q.Known[i].Values {
			bits := numberBits(p.table.cellOf(column, value))
			answers[i].Known = append(answers[i].Known, cells[bits])
			delete(cells, bits)
		}
		for bits, count := range cells {
			if value := p.table.valueOf(column, math.Float64frombits(bits)); value.Word != "" {
				answers[i].Rest.addWord(value.Word, count)
			} else {
				answers[i].Rest.addNumber(value.Number, count)
			}
		}
	}
	return answers
}

// countCells counts the kept rows of each value by its [numberBits].
func (p *Part) countCells(column int) map[uint64]int {
	cells := map[uint64]int{}
	for _, row := range p.kept {
		cells[numberBits(p.table.cells.Cell(int(row), column))]++
	}
	delete(cells, math.Float64bits(grid.Missing()))
	return cells
}

// name is the one place where a cell's value is put into an answer. The commonest come first.
func (p *Part) name(column int, cells map[uint64]int, room int) (named []NamedValue) {
	const bytesEach = 32
	// The words past maxWords share a code, and are counted together under the first of them.
	delete(cells, math.Float64bits(grid.Word(maxWords)))
	maps.DeleteFunc(cells, func(_ uint64, count int) bool { return count < p.minCount })
	common := p.table.sortedCells(column, slices.Collect(maps.Keys(cells)))
	slices.SortStableFunc(common, func(a, b float64) int { return cells[math.Float64bits(b)] - cells[math.Float64bits(a)] })
	for _, cell := range common[:min(len(common), maxWords)] {
		value := NamedValue{Value: p.table.valueOf(column, cell)}
		if grid.IsNumber(cell) {
			value.Spelling = p.table.spell(column, cell)
		}
		if room -= bytesEach + len(value.Value.Word) + len(value.Spelling); room < 0 {
			break
		}
		named = append(named, value)
	}
	return named
}

func (t *Table) valueOf(column int, cell float64) Value {
	if grid.IsNumber(cell) {
		return Value{Number: cell}
	}
	return Value{Word: t.spell(column, cell)}
}

// cellOf gives a word that the column lacks a cell that no row has.
func (t *Table) cellOf(column int, value Value) float64 {
	if value.Word == "" {
		return value.Number
	}
	if code, known := t.dictionaries[column].codes[value.Word]; known {
		return grid.Word(code)
	}
	return grid.Word(maxWords + 1)
}

func (p *Part) sums(q *SumsQuestion) RowSums {
	t, isKept := p.table, make([]bool, p.table.Rows)
	for _, row := range p.kept {
		isKept[row] = true
	}
	sums := RowSums{Rows: len(p.kept), Kept: make([]FenceSums, len(q.Fences)), Whole: make([]FenceSums, len(q.Fences))}
	for i, fence := range q.Fences {
		// The kept rows are in the order of their hashes, so the order of the file does not change the rounding.
		for _, row := range p.kept {
			sums.Kept[i].addOne(t.cells.Cell(int(row), fence.Column), fence)
		}
		for _, cell := range t.cells.Column(fence.Column) {
			sums.Whole[i].addOne(cell, fence)
		}
	}
	for _, column := range q.Dates {
		sums.Calendars = append(sums.Calendars, t.calendarOf(column, isKept))
	}
	if target := q.Target; target != nil {
		for _, row := range p.kept {
			sums.Target.addOne(t.cells.Cell(int(row), target.Column), target.Low, target.High)
		}
	}
	return sums
}

func (s *FenceSums) addOne(cell float64, fence Fence) {
	if !grid.IsNumber(cell) {
		return
	}
	if s.All.Count == 0 {
		s.Least, s.Greatest = cell, cell
	}
	s.Least, s.Greatest = min(s.Least, cell), max(s.Greatest, cell)
	if s.All.addOne(cell - fence.Centre); cell >= fence.Low && cell <= fence.High {
		s.Inside.addOne(cell - fence.Centre)
	}
}

func (s *PowerSums) addOne(distance float64) {
	*s = PowerSums{s.Count + 1, s.Sum + distance, s.Squares + float64(distance*distance)}
}
