package table

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gaggle/gaggle/internal/data/text"
)

// Rules say how a table is to be read, where its user does not leave that to gaggle. A column is
// given by its name, or by its position from 1.
type Rules struct {
	// Label is the column to predict; "" leaves the choice to [Table.Split].
	Label string
	// Ignore lists columns to leave out, and Types has entries such as zip=category.
	Ignore, Types []string
	// Missing replaces the usual markers of a missing value, unless it is nil. An empty cell is always missing.
	Missing []string
	// Encoding names that of a text file.
	Encoding string
	// AsReleased leaves out every correction that was made after the first release.
	AsReleased bool
	// Inspecting lets a table of one column be read, which training refuses at its first row.
	Inspecting bool
}

// A Type is a way to read a column.
type Type string

// The types that a user can give. DayFirst and MonthFirst are dates whose order is settled.
const (
	Number     Type = "number"
	Category   Type = "category"
	Date       Type = "date"
	DayFirst   Type = "date-dmy"
	MonthFirst Type = "date-mdy"

	ignored Type = "ignored"
)

func (t Type) isDate() bool { return t == Date || t == DayFirst || t == MonthFirst }

// ParseList reads a flag's value as a line of CSV, so that quotes can guard a comma. The result is never nil.
func ParseList(list string) []string {
	lines := csv.NewReader(strings.NewReader(list))
	lines.LazyQuotes, lines.TrimLeadingSpace, lines.FieldsPerRecord = true, true, -1
	records, _ := lines.ReadAll() // With these settings any text is CSV.
	items := []string{}
	for _, item := range slices.Concat(records...) {
		if item = string(text.Clean(item)); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// FormatList is the inverse of [ParseList].
func FormatList(items []string) string {
	var list strings.Builder
	_ = csv.NewWriter(&list).WriteAll([][]string{items}) // A builder cannot fail.
	return strings.TrimSuffix(list.String(), "\n")
}

// ParseType reads an entry of [Rules.Types].
func ParseType(entry string) (column string, kind Type, err error) {
	if i := strings.LastIndexByte(entry, '='); i > 0 {
		column, kind = strings.TrimSpace(entry[:i]), Type(text.Fold(entry[i+1:]))
	}
	if kind != Number && kind != Category && !kind.isDate() {
		return "", "", fmt.Errorf("must be COLUMN=TYPE, where TYPE is number, category, date, date-dmy or date-mdy, not %.40q", entry)
	}
	return column, kind, nil
}

// columnTypes returns the type that the user gave each column, or "".
func (s *Summary) columnTypes(rules Rules, label int) ([]Type, error) {
	types := make([]Type, s.Width)
	give := func(flag, name string, kind Type) error {
		column, err := s.findColumn(name)
		switch {
		case err != nil || column < 0 && name == "":
			return s.noSuchColumn(flag, name)
		case types[column] != "" && types[column] != kind:
			return fmt.Errorf("%s: %s is named more than once by --ignore and --type; name it once", s.Name, s.Column(column))
		case column == label && kind != Number && kind != Category:
			return fmt.Errorf("%s: %s is the label, so it cannot be ignored or be read as dates", s.Name, s.Column(column))
		}
		types[column] = kind
		return nil
	}
	for _, name := range rules.Ignore {
		if err := give("ignore", name, ignored); err != nil {
			return nil, err
		}
	}
	for _, entry := range rules.Types {
		name, kind, err := ParseType(entry)
		if err != nil {
			return nil, fmt.Errorf("a type %w", err)
		}
		if err := give("type", name, kind); err != nil {
			return nil, err
		}
	}
	return types, nil
}

func (s *Summary) noSuchColumn(flag, name string) error {
	if _, err := strconv.Atoi(name); err == nil || s.Header == nil {
		return fmt.Errorf("%s has no column %q for --%s; give a position from 1 to %d", s.Name, name, flag, s.Width)
	}
	return fmt.Errorf("%s has no column %q for --%s; its columns are %s", s.Name, name, flag, text.QuoteSome(s.Header, 20))
}

// typeFlag spells the flag that gives a column a type.
func (s *Summary) typeFlag(column int, kind Type) string {
	return fmt.Sprintf("--type %s=%s", s.labelFlag(column), kind)
}

// taskByType takes a type for the label as a choice of the task.
func (s *Summary) taskByType(label int, task Task) (Task, error) {
	if label < 0 {
		_, label = s.labelEnds()
	}
	implied := map[Type]Task{Number: Regression, Category: Classification}[s.types[label]]
	switch {
	case implied == "":
		return task, nil
	case task != "" && task != implied:
		return "", fmt.Errorf("%s: --task %s does not go with %s; give one of them", s.Name, task, s.typeFlag(label, s.types[label]))
	}
	return implied, nil
}
