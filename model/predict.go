package model

import (
	"fmt"
	"math"
	"slices"
)

// A Prediction is the model's answer for one row.
type Prediction struct {
	Label string
	// Confidence is the probability of Label.
	Confidence    float64
	Probabilities []float64
}

// likeliest takes the first class on a tie, as validation does.
func (m *Model) likeliest(probabilities []float64) (Prediction, error) {
	confidence := slices.Max(probabilities)
	if math.IsNaN(confidence) {
		return Prediction{}, fmt.Errorf("its numbers are too large for this %s model", m.weights.kind())
	}
	return Prediction{m.schema.Labels[slices.Index(probabilities, confidence)], confidence, probabilities}, nil
}
