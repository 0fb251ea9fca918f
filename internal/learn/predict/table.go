package predict

import (
	"context"
	"fmt"

	"github.com/gaggle/gaggle/internal/data/reader"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/data/text"
)

// Options say how a table is predicted. The zero value stops at a bad row, and predicts the likeliest class.
type Options struct {
	// Keep lists columns whose cells come with each row, by name or by position from 1.
	Keep []string
	// KeepGoing gives a bad row its [Row.Fault], where it would end the table.
	KeepGoing bool
	// Threshold may be nil.
	Threshold *Threshold
	// CheckLabels makes a row bad if a regression's label is there and is no number.
	CheckLabels bool
}

// A Row is the prediction for one row of a table. Its slices last until the next row.
type Row struct {
	Kept []string
	// Fault is why a bad row has nothing but its kept cells.
	Fault error

	// Outputs are the classes' probabilities, or one number. Class is the one that is predicted.
	Features, Outputs []float64
	Class             int

	// Actual is the row's own label, if it has one. Target is the number of its class, which is -1
	// for a label that the model lacks, or else its value, which is NaN for a label that is no number.
	Actual   string
	Labelled bool
	Target   float64
}

// Remarks are what the user should be told about a table.
type Remarks struct {
	// Notes say what was filled in or passed over.
	Notes []string
	// Warnings name the columns that are unlike training's, and count the bad rows.
	Warnings []string
}

// Add appends more.
func (r *Remarks) Add(more Remarks) {
	r.Notes, r.Warnings = append(r.Notes, more.Notes...), append(r.Warnings, more.Warnings...)
}

// Table reads a table in any form that gaggle trains on, and calls visit for each row, in order, in
// constant memory. At a fault it first visits the rows before it.
func (m Model) Table(ctx context.Context, source reader.Source, options Options, visit func(Row) error) (Remarks, error) {
	b, err := m.open(ctx, source, options, visit)
	if err != nil {
		return Remarks{}, err
	}
	return b.run()
}

// A batch holds the rows that have been read and not yet answered.
type batch struct {
	model   Model
	options Options
	visit   func(Row) error
	source  reader.Source
	cursor  *table.Cursor

	rows              []Row
	kept              []string
	features, outputs []float64
	answered, bad     int
	// faults are those of the first bad rows.
	faults []error
	err    error
}

func (m Model) open(ctx context.Context, source reader.Source, options Options, visit func(Row) error) (b *batch, err error) {
	b = &batch{model: m, options: options, visit: visit, source: source}
	source.Reader = b
	b.cursor, err = table.NewCursor(ctx, m.Schema, source, options.Keep, options.KeepGoing)
	return b, err
}

// Read answers the waiting rows first, so that a slow pipe does not hold them back.
func (b *batch) Read(p []byte) (int, error) {
	if b.flush(); b.err != nil {
		return 0, b.err
	}
	return b.source.Read(p)
}

func (b *batch) run() (remarks Remarks, err error) {
	size := b.model.BatchRows()
	b.outputs = make([]float64, size*b.model.Schema.Outputs())
	for b.err == nil && b.cursor.Next() {
		if b.take(); len(b.rows) == size {
			b.flush()
		}
	}
	if b.flush(); b.err != nil {
		return Remarks{}, b.err
	}
	remarks.Notes, remarks.Warnings = b.cursor.Remarks()
	for _, fault := range b.faults {
		remarks.Notes = append(remarks.Notes, fault.Error())
	}
	if b.bad > 0 {
		warning := fmt.Sprintf("%s: %s of %d got no prediction", b.source.Name, text.Count(b.bad, "bad row"), b.answered)
		if b.bad > len(b.faults) {
			warning += fmt.Sprintf("; only the first %d are described", len(b.faults))
		}
		remarks.Warnings = append(remarks.Warnings, warning)
	}
	return remarks, b.cursor.Err()
}

// take adds the cursor's row.
func (b *batch) take() {
	first := len(b.kept)
	b.kept = b.cursor.AppendKept(b.kept)
	row := Row{Kept: b.kept[first:], Fault: b.cursor.Fault()}
	if row.Fault == nil {
		var err error
		row.Actual, _, row.Labelled = b.cursor.Label()
		if row.Target, err = b.cursor.Target(); row.Labelled && b.options.CheckLabels {
			row.Fault = err
		}
	}
	if row.Fault == nil {
		b.features = append(b.features, b.cursor.Features()...)
	}
	b.rows = append(b.rows, row)
}

func (b *batch) flush() {
	if b.err != nil || len(b.rows) == 0 {
		return
	}
	width, length := b.model.Schema.Features(), b.model.Schema.Outputs()
	features, outputs := b.features, b.outputs[:len(b.features)/width*length]
	if len(features) > 0 {
		b.model.Weights.Predict(features, len(features)/width, outputs)
	}
	for _, row := range b.rows {
		if b.answered++; row.Fault == nil {
			row.Features, features = features[:width], features[width:]
			row.Outputs, outputs = outputs[:length], outputs[length:]
			row.Class, row.Fault = b.decide(row.Outputs)
		}
		if b.err = b.pass(row); b.err != nil {
			return
		}
	}
	b.rows, b.kept, b.features = b.rows[:0], b.kept[:0], b.features[:0]
}

func (b *batch) decide(outputs []float64) (class int, err error) {
	if class, err = b.model.Decide(outputs, b.options.Threshold); err != nil {
		return 0, fmt.Errorf("%s, data row %d: %w", b.source.Name, b.answered, err)
	}
	return class, nil
}

func (b *batch) pass(row Row) error {
	const described = 5
	if row.Fault == nil {
		return b.visit(row)
	}
	if !b.options.KeepGoing {
		return row.Fault
	}
	if b.bad++; b.bad <= described {
		b.faults = append(b.faults, row.Fault)
	}
	return b.visit(Row{Kept: row.Kept, Fault: row.Fault})
}
