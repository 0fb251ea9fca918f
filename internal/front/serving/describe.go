package serving

import (
	"cmp"
	"encoding/json"
	"net/http"
	"time"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/front/httpserver"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/ml"
)

type column struct {
	Name   string     `json:"name"`
	Type   table.Type `json:"type"`
	Values []string   `json:"values,omitempty"`
}

// A description has the keys of 'gaggle inspect MODEL --json', and the state of the file.
type description struct {
	Family     ml.Kind                    `json:"family"`
	Task       table.Task                 `json:"task"`
	Label      string                     `json:"label"`
	Labels     []string                   `json:"labels"`
	Columns    []column                   `json:"columns"`
	Parameters map[string]json.RawMessage `json:"parameters,omitzero"`
	Scores     *metric.Scores             `json:"scores,omitzero"`

	Loaded      time.Time `json:"loaded"`
	ReloadError string    `json:"reload_error,omitzero"`
}

func (s *server) describe(w http.ResponseWriter, _ *http.Request) error {
	v := s.file.latest.Load()
	m := v.model
	d := description{
		Family: m.Weights.Kind(), Task: cmp.Or(m.Schema.Task, table.Classification), Label: table.LabelTitle(m.Schema),
		Labels: append([]string{}, m.Schema.Labels...), Loaded: v.loaded, ReloadError: v.fault,
	}
	for _, i := range v.listed {
		c := &m.Schema.Columns[i]
		d.Columns = append(d.Columns, column{table.Title(c), table.TypeOf(c), c.Values})
	}
	if m.Training != nil {
		d.Parameters, d.Scores = m.Training.Parameters, &m.Training.Scores
	}
	return httpserver.WriteJSON(w, http.StatusOK, d)
}
