package table

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
)

const (
	// SchemaVersion is that of the stored form of a [Schema] that needs nothing newer.
	SchemaVersion = 1
	// extendedVersion adds regression, and what [Column.isExtended] finds.
	extendedVersion = 2
	// MaxClasses bounds a label's different values.
	MaxClasses = 4096
	// MaxMagnitude bounds a number, to keep sums of squares finite.
	MaxMagnitude = 1e100
	// MaxFeature keeps a standardised value, and the sums that it enters, within float32.
	MaxFeature = 1e30
)

// A Schema says how the cells of a row become features and a target. It is stored as JSON.
type Schema struct {
	Version int `json:"version"`
	// Columns gives the features, in order.
	Columns []Column `json:"columns"`
	// Label is the name of the label's column; "" if the file had no header.
	Label string `json:"label"`
	// LabelPosition counts from 1, among the Width columns that the file had.
	LabelPosition int `json:"label_position"`
	Width         int `json:"width"`
	// Labels holds the user's own label for each class.
	Labels []string `json:"labels"`
	// Sharded says that the table went through 'gaggle split', whose shards a [Scanner] then reads too.
	Sharded bool `json:"sharded,omitempty"`
	// Task is [Regression], with a Target and no Labels, or else "".
	Task   Task   `json:"task,omitempty"`
	Target Target `json:"target,omitzero"`
	Reading
}

// neededVersion is the oldest that can hold the schema, so that older readers get all that they can use.
func (s *Schema) neededVersion() int {
	if s.Task == Regression || s.hasOwnMarkers() || slices.ContainsFunc(s.Columns, func(c Column) bool { return c.isExtended() }) {
		return extendedVersion
	}
	return SchemaVersion
}

// Outputs is the length of a prediction: a probability for each class, or one number.
func (s *Schema) Outputs() int {
	if s.Task == Regression {
		return 1
	}
	return len(s.Labels)
}

// Features is the length of an encoded row.
func (s *Schema) Features() int {
	features := 0
	for i := range s.Columns {
		features += s.Columns[i].features()
	}
	return features
}

// WithClasses returns a copy with exactly so many labels, for a classic model, whose
// number of classes is a setting. A class without a label is named by its number.
func (s *Schema) WithClasses(classes int) *Schema {
	changed := *s
	if s.Task == Regression {
		return &changed
	}
	changed.Labels = slices.Clone(s.Labels[:min(classes, len(s.Labels))])
	taken := indexOf(changed.Labels)
	for class := len(changed.Labels); class < classes; class++ {
		label := strconv.Itoa(class)
		if _, clash := taken[label]; clash {
			label = "class " + label
		}
		changed.Labels = append(changed.Labels, label)
	}
	return &changed
}

// Check reports whether a schema that was read from a file is whole.
func (s *Schema) Check() error {
	const widest = 1 << 17
	switch {
	case s.Version < SchemaVersion || s.Version > extendedVersion:
		return fmt.Errorf("the schema has version %d, and this gaggle reads versions %d and %d", s.Version, SchemaVersion, extendedVersion)
	case s.Version < s.neededVersion():
		return fmt.Errorf("the schema holds more than its version, %d, allows", s.Version)
	case s.Task == Regression && (!s.Target.isWhole() || len(s.Labels) > 0), s.Task != Regression && (s.Task != "" || s.Target != Target{}):
		return errors.New("the schema's task or its target is damaged")
	case len(s.Columns) == 0 || s.Outputs() == 0:
		return errors.New("the schema has no columns or no labels")
	case s.Width > widest || s.LabelPosition < 1 || s.LabelPosition > s.Width:
		return errors.New("the schema places its label outside its columns")
	}
	taken := map[int]bool{s.LabelPosition: true}
	for i, c := range s.Columns {
		if c.Position < 1 || c.Position > s.Width || taken[c.Position] || !c.isWhole() || (c.Name == "") != (s.Label == "") {
			return fmt.Errorf("column %d of the schema is damaged", i+1)
		}
		taken[c.Position] = true
	}
	return nil
}

func indexOf(values []string) map[string]int {
	index := make(map[string]int, len(values))
	for i, value := range values {
		index[value] = i
	}
	return index
}
