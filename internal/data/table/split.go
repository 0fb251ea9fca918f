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

// Options say how a table is to be split.
type Options struct {
	// Holdout is the share of the rows that validate, which may be 0.
	Holdout float64
	Seed    uint64
	// Task is the user's choice, or "" to go by the label's values.
	Task Task

	// Standardise gives each column of numbers a mean of 0 and a deviation of 1.
	Standardise bool
	// Coded makes each column a [Column.Coded] one, and puts them in the order of their names.
	Coded bool
	// Regression allows a label of numbers, and WholeNumbers takes many different whole numbers for one.
	Regression, WholeNumbers bool
	// Hashed gives each row its hash, and chooses the validation rows by it. The rows of the
	// result, and their order, then depend on the order of neither the table's rows nor its columns.
	Hashed bool
}

// A Split is a table whose label, columns and validation rows have been chosen.
type Split struct {
	Schema *Schema
	// Training and Validation list rows. Training is grouped by class.
	Training, Validation []int32
	// Notes tell the user what was left out, filled in or guessed.
	Notes []string

	table    *Table
	encoders []columnEncoder
	// classes is -1 for a row that is not used. In a regression it has the strata of numbers.
	classes []int32
	numbers []float64
	hashes  []uint64
	random  *rand.Rand
}

// Split chooses the label and the task, holds out some rows, and fits the schema to the rest.
// It mends the cells by its choices, so a table is split only once.
func (t *Table) Split(options Options) (*Split, error) {
	chosen, err := t.settleTarget(options)
	if err != nil {
		return nil, err
	}
	label := chosen.label
	uses := t.chooseUses(label, options.Coded)
	t.mendColumns(uses)
	if i := slices.IndexFunc(uses, func(u use) bool { return u.err != nil }); i >= 0 {
		return nil, uses[i].err
	}
	s := &Split{table: t, random: rand.New(rand.NewPCG(options.Seed, splitStream))}
	var labels, ofLabel []string
	if chosen.task == Regression {
		s.numbers, s.classes, ofLabel = t.numbers(label)
	} else {
		labels, s.classes = t.classify(label)
		ofLabel = t.classNotes(label, labels, s.classes)
	}
	if err := s.holdOut(options, label, uses); err != nil {
		return nil, fmt.Errorf("%s: %w", t.Name, err)
	}

	training := make([]bool, t.Rows)
	for _, row := range s.Training {
		training[row] = true
	}
	var fitted []string
	s.encoders, fitted = t.fit(uses, training, options)
	s.Schema = s.schema(label, labels)
	s.Notes = slices.Concat(t.notes, chosen.notes, ofLabel, t.labelColumnNotes(label), t.describeColumns(uses), fitted, t.formatNotes(s.Schema))
	return s, nil
}

func (s *Split) holdOut(options Options, label int, uses []use) (err error) {
	if !options.Hashed {
		s.Training, s.Validation, err = Stratify(s.random, s.classes, options.Holdout)
		return err
	}
	used := usedColumns(uses, label)
	if s.numbers != nil {
		// Strata would make a row's side depend on the other rows.
		for row, stratum := range s.classes {
			s.classes[row] = min(stratum, 0)
		}
	}
	s.hashes = s.table.hashRows(options.Seed, used)
	features := slices.DeleteFunc(used, func(column int) bool { return column == label })
	TellCopiesApart(s.hashes, features, func(columns []int) []uint64 { return s.table.hashRows(options.Seed, columns) })
	s.Training, s.Validation, err = SplitByHash(s.hashes, s.classes, options.Holdout, splitStream)
	return err
}

func usedColumns(uses []use, label int) (used []int) {
	for column, u := range uses {
		if u.kind != leftOut || column == label {
			used = append(used, column)
		}
	}
	return used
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

// Encode calls add with each row, whose features it must not keep. It is safe for concurrent use.
func (s *Split) Encode(ctx context.Context, rows []int32, add func(Row)) error {
	const batchCells = 1 << 11
	width := s.table.Width
	size := min(len(rows), batchCells/width) + 1
	cells, encoded, features := make([]float64, size*width), make([]Row, size), make([]float64, 0, s.Schema.Features())
	for batch := range slices.Chunk(rows, size) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		s.table.cells.Gather(batch, cells)
		s.gatherTargets(batch, encoded)
		for i := range batch {
			encoded[i].Features = encodeRow(features, s.encoders, cells[i*width:][:width])
			add(encoded[i])
		}
	}
	return nil
}

// gatherTargets has a loop of its own for the reason that [grid.Grid.Gather] has.
func (s *Split) gatherTargets(rows []int32, encoded []Row) {
	for i, row := range rows {
		if s.numbers != nil {
			encoded[i].Target = s.numbers[row]
		} else {
			encoded[i].Target = float64(s.classes[row])
		}
		if s.hashes != nil {
			encoded[i].Hash = s.hashes[row]
		}
	}
}

func (t *Table) newSchema(label int, labels []string, encoders []columnEncoder) *Schema {
	schema := &Schema{Width: t.Width, LabelPosition: label + 1, Labels: labels, Reading: t.reading}
	if t.Header != nil {
		schema.Label = t.Header[label]
	}
	for _, encoder := range encoders {
		schema.Columns = append(schema.Columns, *encoder.Column)
	}
	return schema
}

func (s *Split) schema(label int, labels []string) *Schema {
	schema := s.table.newSchema(label, labels, s.encoders)
	if s.numbers != nil {
		targets := make([]float64, len(s.Training))
		for i, row := range s.Training {
			targets[i] = s.numbers[row]
		}
		schema.Task, schema.Target, schema.Labels = Regression, describeTarget(targets), []string{}
	}
	if schema.Version = schema.neededVersion(); schema.Version > SchemaVersion {
		s.addProfiles(schema)
	}
	return schema
}

func (t *Table) classNotes(label int, labels []string, classes []int32) (notes []string) {
	if first := classes[0]; t.Header == nil && first >= 0 && !text.IsNumber(labels[first]) && !slices.Contains(classes[1:], first) {
		notes = append(notes, fmt.Sprintf("%s: only the first row has the label %s; if it is the header, name the label's column with --label", t.Name, text.Quote(labels[first])))
	}
	return append(notes, t.caseNote(label, labels)...)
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
