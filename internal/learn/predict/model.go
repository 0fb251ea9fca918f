// Package predict applies a trained model to the rows of a table, and writes the predictions as CSV.
// Package model is its public face.
package predict

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/internal/learn/param"
)

// A Model is what a model file holds. It is safe for concurrent use.
type Model struct {
	Schema  *table.Schema
	Weights family.Weights
	// Training is nil for a file that does not keep it.
	Training *Training
}

// IsRegression reports whether a row's outputs are one number, and not the classes' probabilities.
func (m Model) IsRegression() bool { return m.Schema.Target.IsNumber() }

// Likeliest is the class of a row's outputs, or 0 in a regression. It takes the first on a tie, as validation does.
func (m Model) Likeliest(outputs []float64) (int, error) {
	highest := slices.Max(outputs)
	if math.IsNaN(highest) || math.IsInf(highest, 0) {
		return 0, fmt.Errorf("its numbers are too large for this %s model", m.Weights.Kind())
	}
	return slices.Index(outputs, highest), nil
}

// BatchRows fills the kernel's registers, and stays small on wide tables.
func (m Model) BatchRows() int {
	const mostRows, mostValues = 256, 1 << 18
	return max(1, min(mostRows, mostValues/max(m.Schema.Features(), m.Schema.Outputs())))
}

// Training says how a model was made and how good it was. It has no path, time or machine in it,
// so that the same job gives the same bytes.
type Training struct {
	// Parameters are those of the family, with every default filled in.
	Parameters map[string]json.RawMessage `json:"parameters"`
	Scores     metric.Scores              `json:"scores"`
	// Errors is the learning curve: the main score before the first round and after each one.
	Errors []float64 `json:"errors"`
}

// NewTraining rounds away the last digits of the scores, in which processors may differ.
func NewTraining(f *family.Family, values param.Values, scores metric.Scores, errors []float64) (*Training, error) {
	const scoreDigits, curveDigits = 10, 5
	t := &Training{Parameters: map[string]json.RawMessage{}}
	for _, definition := range f.Parameters {
		if value := values[definition.Name]; value != nil {
			var err error
			if t.Parameters[definition.Name], err = json.Marshal(value); err != nil {
				return nil, fmt.Errorf("recording %s: %w", definition.Name, err)
			}
		}
	}
	scores.Sites = nil // What a site has sent depends on the faults along the way.
	t.Scores = scores.Map(func(score float64) float64 { return rounded(score, scoreDigits) })
	for _, score := range errors {
		t.Errors = append(t.Errors, rounded(score, curveDigits))
	}
	return t, nil
}

// rounded is always finite, as JSON needs.
func rounded(value float64, digits int) float64 {
	const largest = 1e300
	if !(math.Abs(value) < largest) {
		return largest
	}
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
	return value
}
