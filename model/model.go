// Package model saves, loads and applies trained models. It is the package for
// programs that want gaggle's predictions.
//
// A model file is a NumPy .npz archive that holds the weights, the preprocessing,
// the column names and the labels; docs/model-file.md describes it.
package model

import (
	"fmt"
	"slices"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
	"github.com/gaggle/gaggle/ml/mlp"
)

// A Model turns rows into labels. It is safe for concurrent use.
type Model struct {
	schema  *dataset.Schema
	weights weights
}

// weights is what differs between the kinds of model.
type weights interface {
	kind() ml.Kind
	// probabilities reads so many rows of features and writes a row of out for each.
	probabilities(features []float64, rows int, out []float64)
	store(*archiveWriter)
}

// New takes a copy of what a job has learnt from data of the given schema.
func New(schema *dataset.Schema, learner ml.Learner) (*Model, error) {
	switch learner := learner.(type) {
	case *classic.Learner:
		learnt := learner.Weights()
		return &Model{schema.WithClasses(learnt.Classes), classicWeights{learnt}}, nil
	case *mlp.Learner:
		return &Model{schema, newMLPWeights(learner.Networks())}, nil
	}
	return nil, fmt.Errorf("a %T cannot be saved as a model", learner)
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

// Labels lists what the model can predict, in the order of [Prediction.Probabilities].
func (m *Model) Labels() []string { return slices.Clone(m.schema.Labels) }
