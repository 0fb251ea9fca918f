package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/gaggle/gaggle/internal/base/confine"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/internal/front/console"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/internal/learn/npz"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/model"
)

// isModelFile goes by the first bytes as well as the name, since --out takes any name. A file that
// cannot be opened is left for the reader of tables to complain of.
func isModelFile(path string) bool {
	if strings.EqualFold(filepath.Ext(path), ".npz") {
		return true
	}
	file, err := confine.Files{MaxFileBytes: npz.MaxBytes}.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return npz.Starts(file)
}

// modelReport is the output of --json. Only a file of format 2 keeps parameters and scores.
type modelReport struct {
	Family     ml.Kind                    `json:"family"`
	Format     int                        `json:"format"`
	Task       table.Task                 `json:"task"`
	Label      string                     `json:"label"`
	Labels     []string                   `json:"labels"`
	Target     table.Target               `json:"target,omitzero"`
	Columns    []modelColumn              `json:"columns"`
	Parameters map[string]json.RawMessage `json:"parameters,omitzero"`
	Scores     *metric.Scores             `json:"scores,omitzero"`
}

type modelColumn struct {
	Name   string     `json:"name"`
	Type   table.Type `json:"type"`
	Values []string   `json:"values,omitzero"`

	profile *table.Profile
}

func inspectModel(c *cli.Context) error {
	if err := needArgs(c, 1, 1); err != nil {
		return err
	}
	for _, name := range c.LocalFlagNames() {
		if name != "json" {
			return misuse(c, "--%s applies only to a table, and %s is a model", name, c.Args().First())
		}
	}
	trained, err := model.Load(c.Args().First())
	if err != nil {
		return err
	}
	m := trained.Parts()
	report := modelReport{
		Family: m.Weights.Kind(), Format: trained.Format(), Task: table.Classification,
		Label: table.LabelTitle(m.Schema), Labels: append([]string{}, m.Schema.Labels...), Target: m.Schema.Target,
	}
	if m.IsRegression() {
		report.Task = table.Regression
	}
	for _, column := range slices.SortedFunc(slices.Values(m.Schema.Columns), func(a, b table.Column) int { return a.Position - b.Position }) {
		report.Columns = append(report.Columns, modelColumn{table.Title(&column), table.TypeOf(&column), column.Values, column.Profile})
	}
	if m.Training != nil {
		report.Parameters, report.Scores = m.Training.Parameters, &m.Training.Scores
	}
	if c.Bool("json") {
		return printJSON(c, report)
	}
	return report.print(c.App.Writer)
}

func (r modelReport) print(w io.Writer) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "family\t%s\nformat\t%d\ntask\t%s\nlabel\t%s\n", r.Family, r.Format, r.Task, shorten(r.Label, 60))
	if r.Task == table.Regression {
		fmt.Fprintf(out, "range\t%.8g to %.8g, with a mean of %s\n", r.Target.Lowest, r.Target.Highest, metric.Format(r.Target.Mean))
	} else {
		fmt.Fprintf(out, "labels\t%s\n", listValues(r.Labels, 50))
	}
	if len(r.Parameters) > 0 {
		var flags []string
		for _, name := range slices.Sorted(maps.Keys(r.Parameters)) {
			flags = append(flags, "--"+strings.ReplaceAll(name, "_", "-")+" "+strings.Trim(string(r.Parameters[name]), `[]"`))
		}
		fmt.Fprintf(out, "parameters\t%s\n", console.Printable(strings.Join(flags, " ")))
	}

	fmt.Fprint(out, "\nCOLUMN\tTYPE\tVALUES\n")
	for _, column := range r.Columns {
		values := listValues(column.Values, 5)
		if column.Type == table.Number && column.profile != nil {
			values = fmt.Sprintf("%.8g to %.8g", column.profile.Lowest, column.profile.Highest)
		}
		fmt.Fprintf(out, "%s\t%s\t%s\n", shorten(column.Name, 40), column.Type, values)
	}
	if r.Scores != nil {
		for _, line := range append([]string{""}, r.Scores.Lines()...) {
			fmt.Fprintln(out, console.Printable(line))
		}
	}
	return out.Flush()
}

func listValues(values []string, most int) string {
	var shown []string
	for _, value := range values[:min(most, len(values))] {
		shown = append(shown, shorten(value, 30))
	}
	if len(values) > most {
		return strings.Join(shown, ", ") + " and " + text.Count(len(values)-most, "other")
	}
	return strings.Join(shown, ", ")
}
