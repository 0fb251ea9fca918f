package metric

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
)

// Format keeps four digits, and writes a price such as 23226 without an exponent.
func Format(value float64) string {
	if size := math.Abs(value); size >= 9999 && size < 1e12 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 4, 64)
}

// Lines sets the model's scores beside the baseline's, as a table.
func (s Scores) Lines() []string { return append(s.siteLines(), s.ownLines()...) }

func (s Scores) siteLines() []string {
	if s.Sites == nil {
		return nil
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	shown := s.Known()
	fmt.Fprint(table, "SITE\tTRAINED ON\tMEASURED ON\t")
	for _, m := range shown {
		fmt.Fprint(table, strings.ToUpper(m.Title), "\t")
	}
	fmt.Fprintln(table, "SENT")
	for _, site := range s.Sites {
		fmt.Fprintf(table, "%s\t%d\t%d\t", site.ID, site.TrainingRows, site.ValidationRows)
		for _, m := range shown {
			if score := m.Of(site.Metrics); score != nil {
				fmt.Fprint(table, Format(*score), "\t")
			} else {
				fmt.Fprint(table, "-\t")
			}
		}
		fmt.Fprintln(table, humanize.Bytes(uint64(site.BytesSent)))
	}
	_ = table.Flush() // A strings.Builder takes everything.
	return strings.Split(text.String(), "\n")
}

// Known lists the metrics that all rows together have.
func (s Scores) Known() []Metric {
	return slices.DeleteFunc(Metrics(), func(m Metric) bool { return m.Of(s.Metrics) == nil })
}

func (s Scores) ownLines() []string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	guess := "the commonest class"
	if s.Task == Regression {
		guess = "the mean"
	}
	fmt.Fprintf(table, "SCORE\tMODEL\tBASELINE (%s)\n", guess)
	for _, m := range Metrics() {
		model, baseline := m.Of(s.Metrics), m.Of(s.Baseline)
		if model != nil && baseline != nil {
			fmt.Fprintf(table, "%s\t%s\t%s\n", m.Title, Format(*model), Format(*baseline))
		}
	}
	_ = table.Flush() // A strings.Builder takes everything.

	lines := strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n")
	if s.Positive != "" {
		lines = append(lines, fmt.Sprintf("average precision is for the class %.60q", s.Positive))
	}
	if s.OnTrainingRows {
		return append(lines, fmt.Sprintf("all %d rows were trained on, so these scores are of training rows, and new rows will score worse", s.TrainingRows))
	}
	rows := fmt.Sprintf("on %d rows", s.ValidationRows)
	if s.TrainingRows > 0 {
		rows = fmt.Sprintf("on %d validation rows, after training on %d", s.ValidationRows, s.TrainingRows)
	}
	return append(lines, fmt.Sprintf("95%% interval of the %s: %s to %s, %s", Main(s.Task).Title, Format(s.Interval[0]), Format(s.Interval[1]), rows))
}
