package table

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/gaggle/gaggle/internal/data/grid"
	"github.com/gaggle/gaggle/internal/data/text"
)

// DefaultHoldout is the share of a table that is kept for validation unless its user says otherwise.
const DefaultHoldout = 0.2

// A Split is a table whose label, columns and validation rows have been chosen.
type Split struct {
	Schema *Schema
	// Training and Validation list rows. Training is grouped by class.
	Training, Validation []int32
	// Notes tell the user what was left out, filled in or guessed.
	Notes []string

	table    *Table
	encoders []columnEncoder
	classes  []int32
	random   *rand.Rand
}

// Split holds out a share of the rows, which may be 0, and fits the schema to the rest.
// standardise gives its numbers a mean of 0 and a deviation of 1.
func (t *Table) Split(holdout float64, seed uint64, standardise bool) (*Split, error) {
	label, chosen, err := t.chooseLabel(t.named)
	if err != nil {
		return nil, err
	}
	kinds, leftOut, err := t.describeColumns(label)
	if err != nil {
		return nil, err
	}
	labels, classes := t.classify(label)
	s := &Split{table: t, classes: classes, random: rand.New(rand.NewPCG(seed, splitStream))}
	if s.Training, s.Validation, err = Stratify(s.random, classes, holdout); err != nil {
		return nil, fmt.Errorf("%s: %w", t.Name, err)
	}

	training := make([]bool, t.Rows)
	for _, row := range s.Training {
		training[row] = true
	}
	var fitted []string
	s.encoders, fitted = t.fit(kinds, training, standardise)
	s.Schema = t.schema(label, labels, s.encoders)
	s.Notes = slices.Concat(t.notes, t.labelNotes(label, labels, classes, chosen), leftOut, fitted)
	return s, nil
}

// Deal hands out the training rows in turn, so that every shard has the same mix of classes.
func (s *Split) Deal(shards int) [][]int32 {
	dealt := make([][]int32, shards)
	for shard := range dealt {
		dealt[shard] = make([]int32, 0, len(s.Training)/shards+1)
		for i := shard; i < len(s.Training); i += shards {
			dealt[shard] = append(dealt[shard], s.Training[i])
		}
		Shuffle(s.random, dealt[shard])
	}
	return dealt
}

// Encode calls add with each row's features, which it must not keep. It is safe for concurrent use.
func (s *Split) Encode(ctx context.Context, rows []int32, add func(features []float64, class int)) error {
	cells, features := make([]float64, s.table.Width), make([]float64, 0, s.Schema.Features())
	for i, row := range rows {
		if i%1024 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		s.table.cells.Row(int(row), cells)
		features = features[:0]
		for _, encoder := range s.encoders {
			features = encoder.encode(features, cells[encoder.Position-1])
		}
		add(features, int(s.classes[row]))
	}
	return nil
}

func (t *Table) schema(label int, labels []string, encoders []columnEncoder) *Schema {
	schema := &Schema{Version: SchemaVersion, Width: t.Width, LabelPosition: label + 1, Labels: labels}
	if t.Header != nil {
		schema.Label = t.Header[label]
	}
	for _, encoder := range encoders {
		schema.Columns = append(schema.Columns, *encoder.Column)
	}
	return schema
}

func (t *Table) labelNotes(label int, labels []string, classes []int32, chosen string) (notes []string) {
	if chosen != "" {
		notes = append(notes, chosen)
	}
	if first := classes[0]; t.Header == nil && first >= 0 && !text.IsNumber(labels[first]) && !slices.Contains(classes[1:], first) {
		notes = append(notes, fmt.Sprintf("%s: only the first row has the label %s; if it is the header, name the label's column with --label", t.Name, text.Quote(labels[first])))
	}
	notes = append(notes, t.caseNote(label, labels)...)
	return append(notes, UnlabelledNote(t.Name, t.Columns[label].Missing)...)
}

// classify returns the labels in order, numbers by value before words, and each row's
// class, which is -1 without a label.
func (t *Table) classify(column int) (labels []string, classes []int32) {
	index := map[uint64]int32{}
	for _, cell := range t.cells.Column(column) {
		if _, seen := index[math.Float64bits(cell)]; !seen {
			index[math.Float64bits(cell)] = -1
		}
	}
	for class, cell := range t.sortedCells(column, slices.Collect(maps.Keys(index))) {
		index[math.Float64bits(cell)], labels = int32(class), append(labels, t.spell(column, cell))
	}
	classes = make([]int32, t.Rows)
	for row, cell := range t.cells.Column(column) {
		classes[row] = index[math.Float64bits(cell)]
	}
	return labels, classes
}

// sortedCells orders a column's distinct cells, given by their bits since a NaN is no map
// key, and drops the missing one.
func (t *Table) sortedCells(column int, distinct []uint64) []float64 {
	var cells []float64
	for _, bits := range distinct {
		if bits != math.Float64bits(grid.Missing()) {
			cells = append(cells, math.Float64frombits(bits))
		}
	}
	slices.SortFunc(cells, func(a, b float64) int {
		switch {
		case grid.IsNumber(a) && grid.IsNumber(b):
			return cmp.Compare(a, b)
		case grid.IsNumber(a):
			return -1
		case grid.IsNumber(b):
			return 1
		}
		return strings.Compare(t.spell(column, a), t.spell(column, b))
	})
	return cells
}
