package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/hub"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/internal/learn/params"
)

var inspectParams = []string{"model", "label", "task", "sheet"}

func inspectCommand() *cli.Command {
	return &cli.Command{
		Name:      "inspect",
		Usage:     "show what training would make of each column of a table, or what a model is",
		ArgsUsage: "FILE...|site:NAME|MODEL",
		Description: `Lists each column's type, its share of missing cells, its range or commonest values, and
why it is left out. It takes the flags with which 'gaggle train' reads a table, and also
says what would stop training. FILE may be - for standard input.
Of sites it also shows where they differ. Of a model it shows the family, the task, the labels and the columns, and the parameters
and scores if its file keeps them.

Examples:
   gaggle inspect model.npz
   gaggle inspect customers.csv
   gaggle inspect customers.csv --label churned --ignore id --type zip=category --json
   gaggle inspect site:patients --listen 9090 --sites 4`,
		Flags:  slices.Concat(someJobFlags(inspectParams...), onlySiteFlags(), []cli.Flag{jsonFlag()}),
		Action: inspect,
	}
}

func inspect(c *cli.Context) error {
	if !c.Args().Present() {
		return misuse(c, "inspect needs a FILE")
	}
	if isModelFile(c.Args().First()) {
		return inspectModel(c)
	}
	found, err := inspectTable(c)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return printJSON(c, found)
	}

	out := tabwriter.NewWriter(c.App.Writer, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "%s, %s\n", text.Count(found.Rows, "row"), text.Count(len(found.Columns), "column"))
	fmt.Fprintln(out, "COLUMN\tTYPE\tMISSING\tVALUES\tUSE")
	for _, column := range found.Columns {
		use := "feature"
		if column.Label {
			use = strings.TrimSuffix("label, for "+string(found.Task), ", for ")
		} else if !column.Used {
			use = "left out: " + column.Why
		}
		fmt.Fprintf(out, "%s\t%s\t%s\t%s\t%s\n", shorten(column.Name, 40), column.Type, percentage(column.Missing), describeValues(column, found.Rows), use)
	}
	printSites(out, found)
	if err := out.Flush(); err != nil {
		return err
	}
	for _, note := range found.Notes {
		fmt.Fprintln(c.App.ErrWriter, "note:", note)
	}
	for _, fault := range found.Faults {
		fmt.Fprintln(c.App.ErrWriter, "training would stop:", fault)
	}
	return nil
}

func inspectTable(c *cli.Context) (found table.Inspection, err error) {
	p, err := jobParams(c, otherParams(append(slices.Clip(inspectParams), params.Sites.Name)...)...)
	if err != nil {
		return found, err
	}
	if onSites, err := checkListenFlags(c, p); err != nil {
		return found, err
	} else if onSites {
		err = withSiteJob(c, p, func(job *hub.Job) (err error) {
			found, err = job.Inspect(c.Context)
			return err
		})
		return found, err
	}
	source, err := tableSource(c, inspectParams...)
	if err != nil {
		return found, err
	}
	return ownFiles(c).Inspect(c.Context, source)
}

// tableSource reads the flags of someJobFlags, and the files from the arguments.
func tableSource(c *cli.Context, names ...string) (dataset.Source, error) {
	p, err := jobParams(c, otherParams(names...)...)
	if err != nil {
		return dataset.Source{}, err
	}
	if p, err = p.For(param.Table); err != nil {
		return dataset.Source{}, blameFlag(c, err)
	}
	rules, err := p.ColumnRules()
	return dataset.Source{
		Path: p.Data, MorePaths: p.MoreData, Sheet: p.Sheet(), Model: p.Model, Label: p.Label, Task: p.Task(),
		Ignore: rules.Ignore, Types: rules.Types, Missing: rules.Missing, Encoding: rules.Encoding,
	}, err
}

func describeValues(column table.InspectedColumn, rows int) string {
	switch {
	case column.Min != nil:
		return fmt.Sprintf("%.8g to %.8g", *column.Min, *column.Max)
	case column.From != "":
		return column.From + " to " + column.To
	case column.Distinct == 0:
		return ""
	}
	var commonest []string
	for _, value := range column.Commonest[:min(3, len(column.Commonest))] {
		commonest = append(commonest, shorten(value.Value, 16)+" "+percentage(float64(value.Count)/float64(rows)))
	}
	return strings.TrimSuffix(text.Count(column.Distinct, "value")+": "+strings.Join(commonest, ", "), ": ")
}

// percentage never rounds some to none or to all.
func percentage(share float64) string {
	switch {
	case share > 0 && share < 0.01:
		return "<1%"
	case share > 0.99 && share < 1:
		return ">99%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// shorten also escapes what a terminal would obey.
func shorten(contents string, most int) string {
	if runes := []rune(contents); len(runes) > most {
		contents = string(runes[:most-1]) + "…"
	}
	escaped := strconv.Quote(contents)
	return strings.ReplaceAll(escaped[1:len(escaped)-1], `\"`, `"`)
}
