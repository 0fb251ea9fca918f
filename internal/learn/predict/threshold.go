package predict

import (
	"errors"
	"fmt"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/data/text"
)

// DefaultThreshold is for a positive class that comes without one.
const DefaultThreshold = 0.5

// A Threshold decides between two classes: Positive is predicted where its probability is Least or more.
type Threshold struct {
	Positive int
	Least    float64
}

// Threshold finds the positive class by its label.
func (m Model) Threshold(positive string, least float64) (*Threshold, error) {
	labels := m.Schema.Labels
	switch class := table.FindClass(m.Schema, positive); {
	case m.IsRegression():
		return nil, errors.New("a threshold applies only to two classes, and this model predicts a number")
	case len(labels) != 2:
		return nil, fmt.Errorf("a threshold applies only to two classes, and this model has %d", len(labels))
	case class < 0:
		return nil, fmt.Errorf("the positive class must be %s or %s, not %s", text.Quote(labels[0]), text.Quote(labels[1]), text.Quote(positive))
	case !(least >= 0 && least <= 1):
		return nil, fmt.Errorf("the threshold must be a probability from 0 to 1, not %v", least)
	default:
		return &Threshold{class, least}, nil
	}
}

// Decide is the class that is predicted for a row's outputs. Without a threshold it is the likeliest.
func (m Model) Decide(outputs []float64, t *Threshold) (int, error) {
	switch class, err := m.Likeliest(outputs); {
	case err != nil || t == nil:
		return class, err
	case outputs[t.Positive] >= t.Least:
		return t.Positive, nil
	}
	return 1 - t.Positive, nil
}
