// Package model saves, loads and applies trained models. It is the package for
// programs that want gaggle's predictions.
//
// A model file is a NumPy .npz archive that holds the weights, the preprocessing,
// the column names and the labels; docs/model-file.md describes it.
package model

import (
	"slices"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/predict"
	"github.com/gaggle/gaggle/ml"
)

// A Model turns rows into labels or numbers. It is safe for concurrent use.
type Model struct {
	schema  *dataset.Schema
	weights family.Weights
	// training is nil where it is not known.
	training *predict.Training
}

// New takes a copy of what a job has learnt from data of the given schema.
func New(schema *dataset.Schema, learner ml.Learner) (*Model, error) {
	weights, err := families.WeightsOf(learner, schema.Target)
	if err != nil {
		return nil, err
	}
	return FromParts(predict.Model{Schema: schema, Weights: weights}), nil
}

// FromParts is for gaggle's own packages, since only they can have a family's weights.
func FromParts(parts predict.Model) *Model {
	return &Model{parts.Schema.WithClasses(parts.Weights.Outputs()), parts.Weights, parts.Training}
}

// Parts is the inverse of [FromParts]. They must not be changed.
func (m *Model) Parts() predict.Model {
	return predict.Model{Schema: m.schema, Weights: m.weights, Training: m.training}
}

// Columns names the columns that the model reads, in the order that
// [Model.PredictRow] takes them. The names are empty if its data had no header.
func (m *Model) Columns() []string {
	names := make([]string, len(m.schema.Columns))
	for i, column := range m.schema.Columns {
		names[i] = column.Name
	}
	return names
}

// IsRegression reports whether the model predicts a [Prediction.Value], and so has no labels.
func (m *Model) IsRegression() bool { return m.schema.Target.IsNumber() }

// Spread is the mean and the standard deviation of the numbers that a regression was trained on, or zeros.
func (m *Model) Spread() (mean, deviation float64) {
	return m.schema.Target.Mean, m.schema.Target.Scale
}

// Labels lists what the model can predict, in the order of [Prediction.Probabilities].
func (m *Model) Labels() []string { return slices.Clone(m.schema.Labels) }
