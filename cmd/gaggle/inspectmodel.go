package main

import (
	"cmp"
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
	"github.com/gaggle/gaggle/internal/learn/predict"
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
	description := trained.Parts().Describe(trained.Format())
	if c.Bool("json") {
		return printJSON(c, description)
	}
	return printDescription(c.App.Writer, description)
}

func printDescription(w io.Writer, d predict.Description) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "family\t%s\nformat\t%d\ntask\t%s\nlabel\t%s\n", d.Family, d.Format, d.Task, shorten(d.Label, 60))
	if d.Task == table.Regression {
		fmt.Fprintf(out, "range\t%.8g to %.8g, with a mean of %s\n", d.Target.Lowest, d.Target.Highest, metric.Format(d.Target.Mean))
	} else {
		fmt.Fprintf(out, "labels\t%s\n", listValues(d.Labels, 50))
	}
	if len(d.Parameters) > 0 {
		var flags []string
		for _, name := range slices.Sorted(maps.Keys(d.Parameters)) {
			flags = append(flags, "--"+strings.ReplaceAll(name, "_", "-")+" "+strings.Trim(string(d.Parameters[name]), `[]"`))
		}
		fmt.Fprintf(out, "parameters\t%s\n", console.Printable(strings.Join(flags, " ")))
	}

	fmt.Fprint(out, "\nCOLUMN\tTYPE\tVALUES\n")
	for _, column := range d.Columns {
		fmt.Fprintf(out, "%s\t%s\t%s\n", shorten(column.Name, 40), column.Type, cmp.Or(column.Range, listValues(column.Values, 5)))
	}
	if d.Scores != nil {
		for _, line := range append([]string{""}, d.Scores.Lines()...) {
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
