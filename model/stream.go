package model

import (
	"context"
	"io"

	"github.com/gaggle/gaggle/internal/data/reader"
	"github.com/gaggle/gaggle/internal/learn/predict"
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
	remarks, err := m.Parts().Table(context.Background(), reader.SourceOf(table, name), predict.Options{}, func(row predict.Row) error {
		return visit(Row{m.prediction(row.Outputs, row.Class), row.Actual, row.Labelled, row.Target})
	})
	return append(remarks.Notes, remarks.Warnings...), err
}
