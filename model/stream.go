package model

import (
	"fmt"
	"io"

	"github.com/gaggle/gaggle/internal/data/reader"
)

const (
	// A batch fills the kernel's registers, and stays small on wide tables.
	batchRows   = 256
	batchValues = 1 << 18
)

// A Row is the prediction for one row of a table.
type Row struct {
	Prediction
	// Actual is the row's own label, if it has one.
	Actual   string
	Labelled bool
	// Target is the number of Actual's class, which is -1 for a label that the model lacks. In a
	// regression it is Actual's value, which is NaN for a label that is no number.
	Target float64
}

// PredictTable reads a table in any form that gaggle trains on, and calls visit for
// each row, in order, in constant memory. A row's Probabilities last until visit
// returns. name stands for the table in errors. The notes say what was filled in
// or passed over.
func (m *Model) PredictTable(table io.Reader, name string, visit func(Row) error) (notes []string, err error) {
	features, width := m.schema.Features(), m.schema.Outputs()
	size := max(1, min(batchRows, batchValues/max(features, width)))
	source := reader.SourceOf(table, name)
	b := &batch{model: m, name: name, visit: visit, source: source.Reader, outputs: make([]float64, size*width)}

	source.Reader = b
	scanner, err := m.schema.Scan(source, name)
	if err != nil {
		return nil, err
	}
	for b.err == nil && scanner.Next() {
		actual, _, labelled := scanner.Label()
		target, _ := scanner.Target() // A prediction needs no label, so a bad one is no fault here.
		b.rows = append(b.rows, Row{Actual: actual, Labelled: labelled, Target: target})
		b.features = append(b.features, scanner.Features()...)
		if len(b.rows) == size {
			b.flush()
		}
	}
	if b.flush(); b.err != nil {
		return nil, b.err
	}
	return scanner.Notes(), scanner.Err()
}

// A batch holds the rows that have been read and not yet answered.
type batch struct {
	model  *Model
	name   string
	visit  func(Row) error
	source io.Reader

	rows              []Row
	features, outputs []float64
	answered          int
	err               error
}

// Read answers the waiting rows first, so that a slow pipe does not hold them back.
func (b *batch) Read(p []byte) (int, error) {
	if b.flush(); b.err != nil {
		return 0, b.err
	}
	return b.source.Read(p)
}

func (b *batch) flush() {
	if b.err != nil || len(b.rows) == 0 {
		return
	}
	width := b.model.schema.Outputs()
	b.model.weights.Predict(b.features, len(b.rows), b.outputs[:len(b.rows)*width])
	for i, row := range b.rows {
		b.answered++
		var err error
		if row.Prediction, err = b.model.answer(b.outputs[i*width:][:width]); err != nil {
			b.err = fmt.Errorf("%s, data row %d: %w", b.name, b.answered, err)
			return
		}
		if b.err = b.visit(row); b.err != nil {
			return
		}
	}
	b.rows, b.features = b.rows[:0], b.features[:0]
}
