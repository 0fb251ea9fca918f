package sweep

import (
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/gaggle/gaggle/internal/base/csvsafe"
)

// Status is a snapshot of a sweep.
type Status struct {
	Trials []Trial `json:"trials"`
	// Metric is what ranks the trials.
	Metric string `json:"metric,omitzero"`
	// Best is the id of the best trial, or 0 before there is one.
	Best int `json:"best,omitzero"`
	// Spent of Budget rounds are done, over all trials. Trials that diverge leave some unspent.
	Spent  int `json:"rounds_spent"`
	Budget int `json:"rounds_budget"`
}

// A Trial is one choice of parameters.
type Trial struct {
	// ID and Bracket count from 1.
	ID      int `json:"id"`
	Bracket int `json:"bracket"`
	// Values holds the searched parameters, as they would be typed after their flags.
	Values map[string]string `json:"values"`
	// State is pending, running, waiting (for its rung), stopped (not promoted), finished or failed.
	State string `json:"state"`
	// It has trained for Rounds rounds. Error is on the held-out rows, after BestRound of them.
	Rounds    int      `json:"rounds"`
	BestRound int      `json:"best_round"`
	Error     *float64 `json:"error,omitzero"`
	// Score is the value of the sweep's metric, unless that is the error or the RMSE. LogLoss settles ties.
	Score   *float64 `json:"score,omitzero"`
	LogLoss *float64 `json:"log_loss,omitzero"`
	Cause   string   `json:"cause,omitzero"`
}

// Flags gives the trial's values as flags of `gaggle train`.
func (t Trial) Flags() string { return values(t.Values).String() }

// WriteCSV writes a line for each trial.
func (s Status) WriteCSV(w io.Writer) error {
	var names []string
	if len(s.Trials) > 0 {
		names = slices.Sorted(maps.Keys(s.Trials[0].Values))
	}
	records := [][]string{slices.Concat([]string{"trial", "bracket"}, names, []string{"rounds", "best_round", "held_out_error", "state", "best", "cause"})}
	scored := slices.ContainsFunc(s.Trials, func(t Trial) bool { return t.Score != nil })
	if scored {
		records[0] = append(records[0], "held_out_"+s.Metric)
	}
	for _, trial := range s.Trials {
		record := []string{strconv.Itoa(trial.ID), strconv.Itoa(trial.Bracket)}
		for _, name := range names {
			record = append(record, csvsafe.Cell(trial.Values[name]))
		}
		record = append(record,
			strconv.Itoa(trial.Rounds), strconv.Itoa(trial.BestRound), numberCell(trial.Error), trial.State, strconv.FormatBool(trial.ID == s.Best), csvsafe.Cell(trial.Cause))
		if scored {
			record = append(record, numberCell(trial.Score))
		}
		records = append(records, record)
	}
	return csvsafe.NewWriter(w).WriteAll(records)
}

func numberCell(value *float64) string {
	if value == nil {
		return ""
	}
	return strconv.FormatFloat(*value, 'f', -1, 64)
}
