package export

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// serve gives answers in the form that [exported.difference] takes.
func (e *exported) serve(t *testing.T, rows [][]string) (answers [][]string) {
	t.Helper()
	server := gaggletest.Start(t, "", gaggletest.Binary(t), "serve", e.path, "--http", "127.0.0.1:0")
	defer server.Kill()
	server.Port = server.Await(`msg=http port=(\d+)`)[1]
	// A served list is in the order of the training file, which need not be that of the model's columns.
	lists := make([][]string, len(rows))
	for _, column := range e.model.Parts().Describe(e.model.Format()).Columns {
		for i, row := range rows {
			lists[i] = append(lists[i], row[column.Index])
		}
	}
	body, err := json.Marshal(map[string][][]string{"rows": lists})
	require.NoError(t, err)
	response, err := http.Post("http://"+server.Address()+"/predict", "application/json", bytes.NewReader(body))
	require.NoError(t, err)
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, "%s: %.300s", e.name, body)

	var result struct {
		Predictions []struct {
			Prediction    json.RawMessage
			Probabilities map[string]float64
		}
	}
	require.NoError(t, json.Unmarshal(body, &result))
	require.Len(t, result.Predictions, len(rows))
	for _, p := range result.Predictions {
		answer := []string{string(p.Prediction)}
		if !e.model.IsRegression() {
			require.NoError(t, json.Unmarshal(p.Prediction, &answer[0]))
		}
		for _, label := range e.model.Labels() {
			answer = append(answer, text.FormatNumber(p.Probabilities[label]))
		}
		answers = append(answers, answer)
	}
	return answers
}
