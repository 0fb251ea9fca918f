package predict

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/ml"
)

// A Description says what a model is. Only a file of format 2 keeps parameters and scores.
type Description struct {
	Family     ml.Kind                    `json:"family"`
	Format     int                        `json:"format"`
	Task       table.Task                 `json:"task"`
	Label      string                     `json:"label"`
	Labels     []string                   `json:"labels"`
	Target     table.Target               `json:"target,omitzero"`
	Columns    []DescribedColumn          `json:"columns"`
	Parameters map[string]json.RawMessage `json:"parameters,omitzero"`
	Scores     *metric.Scores             `json:"scores,omitzero"`
}

// A DescribedColumn is one that a model reads.
type DescribedColumn struct {
	Name   string     `json:"name"`
	Type   table.Type `json:"type"`
	Values []string   `json:"values,omitzero"`
	// Index is the column's place in the schema.
	Index int `json:"-"`
	// Range is what [table.Range] gives.
	Range string `json:"-"`
}

// Describe is given the format of the model's file. It lists the columns in the order of the
// training file, which is the one that users know.
func (m Model) Describe(format int) Description {
	d := Description{
		Family: m.Weights.Kind(), Format: format, Task: cmp.Or(m.Schema.Task, table.Classification),
		Label: table.LabelTitle(m.Schema), Labels: append([]string{}, m.Schema.Labels...), Target: m.Schema.Target,
	}
	columns := m.Schema.Columns
	for i := range columns {
		c := &columns[i]
		d.Columns = append(d.Columns, DescribedColumn{table.Title(c), table.TypeOf(c), c.Values, i, table.Range(c)})
	}
	slices.SortFunc(d.Columns, func(a, b DescribedColumn) int { return columns[a.Index].Position - columns[b.Index].Position })
	if m.Training != nil {
		d.Parameters, d.Scores = m.Training.Parameters, &m.Training.Scores
	}
	return d
}
