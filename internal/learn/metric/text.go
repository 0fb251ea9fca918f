package metric

import (
	"cmp"
	"fmt"
	"math"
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
	columns := s.SiteColumns(func(_ Metric, score float64) string { return Format(score) }, strconv.Itoa)
	fmt.Fprint(table, "SITE")
	for _, column := range columns {
		fmt.Fprint(table, "\t", strings.ToUpper(column.Title))
	}
	for i, site := range s.Sites {
		fmt.Fprint(table, "\n", site.ID)
		for _, column := range columns {
			fmt.Fprint(table, "\t", cmp.Or(column.Cells[i], "-"))
		}
	}
	fmt.Fprintln(table)
	_ = table.Flush() // A strings.Builder takes everything.
	return strings.Split(text.String(), "\n")
}

// A SiteColumn has a cell for each of [Scores.Sites], which is "" if the site's rows cannot give that score.
type SiteColumn struct {
	Title string
	Cells []string
}

// SiteColumns leaves out what no site has a figure for. An evaluation trains on no rows, and a job with a
// validation file measures none at the sites.
func (s Scores) SiteColumns(score func(Metric, float64) string, count func(int) string) (columns []SiteColumn) {
	add := func(title string, cell func(SiteScores) (text string, telling bool)) {
		column, wanted := SiteColumn{Title: title}, false
		for _, site := range s.Sites {
			text, telling := cell(site)
			column.Cells, wanted = append(column.Cells, text), wanted || telling
		}
		if wanted {
			columns = append(columns, column)
		}
	}
	add("trained on", func(site SiteScores) (string, bool) { return count(site.TrainingRows), site.TrainingRows > 0 })
	add("measured on", func(site SiteScores) (string, bool) { return count(site.ValidationRows), site.ValidationRows > 0 })
	for _, m := range Metrics() {
		add(m.Title, func(site SiteScores) (string, bool) {
			if value := m.Of(site.Metrics); value != nil {
				return score(m, *value), true
			}
			return "", false
		})
	}
	add("sent", func(site SiteScores) (string, bool) { return humanize.Bytes(uint64(site.BytesSent)), true })
	return columns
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
