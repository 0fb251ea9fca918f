package table

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/gaggle/gaggle/internal/data/text"
)

// An Inspection says what training would make of a table.
type Inspection struct {
	Rows int `json:"rows"`
	// Task is "" if no label could be chosen.
	Task    Task              `json:"task,omitempty"`
	Columns []InspectedColumn `json:"columns"`
	Notes   []string          `json:"notes"`
	// Faults are the errors with which training would stop.
	Faults []string `json:"faults"`
	// Awaited says which sites are absent. That is the only fault then, and one that a job would wait out.
	Awaited string `json:"awaited,omitempty"`
	// Sites and Differences are for a table whose rows are at sites.
	Sites       []InspectedSite `json:"sites,omitzero"`
	Differences []string        `json:"differences,omitzero"`
}

// An InspectedColumn is one column of an [Inspection].
type InspectedColumn struct {
	// Name is the position from 1 in a file without a header.
	Name string `json:"name"`
	// Type is number, category or date, or else text, empty, or unread for a column that sites were told to ignore.
	Type Type `json:"type"`
	// Used says that the column gives features, which the label does not. Why says why not.
	Used  bool   `json:"used"`
	Label bool   `json:"label"`
	Why   string `json:"why,omitempty"`
	// Missing is a share of the rows.
	Missing float64 `json:"missing"`

	// A column of numbers has Min and Max, and one of dates has From and To.
	Min  *float64 `json:"min,omitempty"`
	Max  *float64 `json:"max,omitempty"`
	From string   `json:"from,omitempty"`
	To   string   `json:"to,omitempty"`
	// Any other has Distinct values, which is an estimate or a lower bound above 4,096.
	Distinct  int          `json:"distinct,omitempty"`
	Commonest []ValueCount `json:"commonest,omitempty"`
}

// A ValueCount is a value and the number of its cells.
type ValueCount struct {
	Value string `json:"value"`
	Count int    `json:"count"`
}

// Inspect goes as far as [Table.Split] with no rows held out, but does not stop at a fault. It uses the table up.
func (t *Table) Inspect(options Options) Inspection {
	var faults []error
	chosen, err := t.settleTarget(options)
	if err != nil {
		chosen, faults = choice{label: t.named}, append(faults, err)
	}
	uses := t.chooseUses(chosen.label, options.Coded)
	t.mendColumns(uses)
	faults = append(faults, leaveOutFaulty(uses)...)
	encoders, fitted := t.fit(uses, slices.Repeat([]bool{true}, t.Rows), options)
	return t.inspection(chosen, uses, len(encoders), fitted, faults)
}

func leaveOutFaulty(uses []use) (faults []error) {
	for column, u := range uses {
		if u.err != nil {
			uses[column].kind, faults = leftOut, append(faults, u.err)
		}
	}
	return faults
}

// inspection is given the number of columns that the fit has left, and its notes.
func (t *Table) inspection(chosen choice, uses []use, columns int, fitted []string, faults []error) Inspection {
	found := Inspection{Notes: []string{}, Faults: []string{}}
	for _, fault := range faults {
		found.Faults = append(found.Faults, fault.Error())
	}
	if columns == 0 && len(found.Faults) == 0 {
		found.Faults = append(found.Faults, t.Name+": no column is left to learn from")
	}

	found.Rows, found.Task = t.Rows, chosen.task
	if found.Notes = append(found.Notes, slices.Concat(t.notes, chosen.notes)...); chosen.label >= 0 {
		found.Notes = append(found.Notes, t.labelColumnNotes(chosen.label)...)
	}
	// The table says why columns are left out.
	for column, u := range uses {
		if u.note != "" {
			found.Notes = append(found.Notes, t.Name+": "+u.note)
		}
		found.Columns = append(found.Columns, t.inspectColumn(column, u, chosen))
	}
	found.Notes = append(found.Notes, fitted...)
	return found
}

func (t *Table) inspectColumn(column int, u use, chosen choice) InspectedColumn {
	c := &t.Columns[column]
	found := InspectedColumn{
		Name: text.FormatNumber(float64(column + 1)), Used: u.kind != leftOut, Label: column == chosen.label, Why: u.why,
		Missing: float64(c.Missing) / float64(t.Rows),
	}
	if t.Header != nil {
		found.Name = t.Header[column]
	}
	switch {
	case found.Label:
		found.Why = "it is the label"
	case u.err != nil:
		found.Why = "some of its cells do not fit its type"
	}

	switch {
	case t.sites != nil && t.types[column] == ignored:
		found.Type, found.Missing = "unread", 0
	case c.Missing == t.Rows:
		found.Type = "empty"
	case u.kind == dateColumn || t.types[column].isDate():
		found.Type = Date
		found.From, found.To = spellDates(c.Lowest, c.Highest)
	case u.kind == textColumn || found.Label && chosen.task == Classification:
		found.Type, found.Distinct, found.Commonest = Category, c.distinct(), t.commonest(column)
	case c.holdsDates() && t.sites != nil:
		found.Type = Date
	case c.holdsDates():
		found.Type = Date
		found.From, found.To = t.dateRange(column)
	case c.NumberCells >= c.WordCells && c.Lowest > c.Highest: // Sites keep the ends of their ids to themselves.
		found.Type = Number
	case c.NumberCells >= c.WordCells:
		found.Type, found.Min, found.Max = Number, new(c.Lowest), new(c.Highest)
	case t.types[column] == ignored && c.repeatsEnough(true) && c.distinct() < c.WordCells:
		found.Type, found.Distinct, found.Commonest = Category, c.distinct(), t.commonest(column)
	default:
		found.Type, found.Distinct, found.Commonest = "text", c.distinct(), t.commonest(column)
	}
	return found
}

// spellDates spells the ends of a range, which is empty if no cell was a date.
func spellDates(lowest, highest float64) (from, to string) {
	switch {
	case lowest > highest:
		return "", ""
	case lowest >= 0 && highest < secondsInDay: // Times without a date lie on the first day of 1970.
		return timeOf(lowest).Format(time.TimeOnly), timeOf(highest).Format(time.TimeOnly)
	}
	return spellDate(lowest), spellDate(highest)
}

func spellDate(seconds float64) string {
	if math.Mod(seconds, secondsInDay) == 0 {
		return timeOf(seconds).Format(time.DateOnly)
	}
	return timeOf(seconds).Format(time.DateTime)
}

// dateRange is for dates that have stayed words.
func (t *Table) dateRange(column int) (from, to string) {
	seconds := t.datesAreSeconds(column, t.useOfDates(column).dayFirst, new(strayCells))
	lowest, highest := math.Inf(1), math.Inf(-1)
	for row, cell := range t.cells.Column(column) {
		if at := seconds(row, cell); !math.IsNaN(at) {
			lowest, highest = min(lowest, at), max(highest, at)
		}
	}
	return spellDates(lowest, highest)
}

func (t *Table) commonest(column int) (values []ValueCount) {
	const most = 5
	c := &t.Columns[column]
	if len(c.Words) > maxWords || c.Thinning > 0 {
		return nil // The counts are not all known.
	}
	for word, count := range c.Words {
		values = append(values, ValueCount{word, count})
	}
	for bits, count := range c.Numbers {
		values = append(values, ValueCount{t.spell(column, math.Float64frombits(bits)), count})
	}
	slices.SortFunc(values, func(a, b ValueCount) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Value, b.Value)) })
	return values[:min(len(values), most)]
}
