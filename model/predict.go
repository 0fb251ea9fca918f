package model

import "fmt"

// A Prediction is the model's answer for one row. That of a regression has only a Value.
type Prediction struct {
	Label string
	// Confidence is the probability of Label.
	Confidence    float64
	Probabilities []float64
	// Value is the predicted number, in the label's own units.
	Value float64
}

// Predict answers for a row whose cells are given by column name, spelled as in a
// file. An empty cell counts as missing, and columns that the model does not read are ignored.
func (m *Model) Predict(row map[string]string) (Prediction, error) {
	cells := m.Columns()
	for i, name := range cells {
		cell, present := row[name]
		switch {
		case name == "":
			return Prediction{}, fmt.Errorf("the model's %d columns have no names; use PredictRow", len(cells))
		case !present:
			return Prediction{}, fmt.Errorf("the row has no column %q", name)
		}
		cells[i] = cell
	}
	return m.PredictRow(cells...)
}

// PredictRow answers for a row of one cell for each of [Model.Columns].
func (m *Model) PredictRow(cells ...string) (Prediction, error) {
	if len(cells) != len(m.schema.Columns) {
		return Prediction{}, fmt.Errorf("the row has %d cells, and the model reads %d columns", len(cells), len(m.schema.Columns))
	}
	features, outputs := make([]float64, m.schema.Features()), make([]float64, m.schema.Outputs())
	if err := m.schema.Encode(cells, features); err != nil {
		return Prediction{}, err
	}
	m.weights.Predict(features, 1, outputs)
	class, err := m.Parts().Likeliest(outputs)
	if err != nil {
		return Prediction{}, err
	}
	return m.prediction(outputs, class), nil
}

func (m *Model) prediction(outputs []float64, class int) Prediction {
	if m.IsRegression() {
		return Prediction{Value: outputs[0]}
	}
	return Prediction{Label: m.schema.Labels[class], Confidence: outputs[class], Probabilities: outputs}
}
