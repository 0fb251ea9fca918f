package serving

import (
	"net/http"
	"time"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/front/httpserver"
	"github.com/gaggle/gaggle/ml"
)

type column struct {
	Name   string     `json:"name"`
	Type   table.Type `json:"type"`
	Values []string   `json:"values,omitempty"`
}

func (s *server) describe(w http.ResponseWriter, _ *http.Request) error {
	v := s.file.latest.Load()
	schema, task := v.model.Schema, table.Classification
	if v.model.IsRegression() {
		task = table.Regression
	}
	var columns []column
	for i, c := range schema.Columns {
		columns = append(columns, column{c.Name, table.TypeOf(&schema.Columns[i]), c.Values})
	}
	return httpserver.WriteJSON(w, http.StatusOK, struct {
		Family      ml.Kind    `json:"family"`
		Task        table.Task `json:"task"`
		Label       string     `json:"label"`
		Labels      []string   `json:"labels,omitempty"`
		Columns     []column   `json:"columns"`
		Loaded      time.Time  `json:"loaded"`
		ReloadError string     `json:"reload_error,omitempty"`
	}{v.model.Weights.Kind(), task, schema.Label, schema.Labels, columns, v.loaded, v.fault})
}
