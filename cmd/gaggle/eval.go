package main

import (
	"fmt"
	"io"
	"math"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/internal/front/chart"
	"github.com/gaggle/gaggle/internal/front/console"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/model"
)

func evalCommand() *cli.Command {
	return &cli.Command{
		Name:      "eval",
		Usage:     "measure a model on labelled rows",
		ArgsUsage: "MODEL FILE...",
		Description: `Prints the scores beside those of always guessing the same and, for classes, precision
and recall by class and the commonest confusions.

Examples:
   gaggle eval model.npz test.csv
   gaggle eval model.npz letters/validate_letters.txt --plot confusion.png`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "plot", Usage: "draw the confusion matrix, or predicted against actual numbers, into `FILE.png`"},
			sheetFlag(),
			encodingFlag(),
			jsonFlag(),
		},
		Action: eval,
	}
}

func eval(c *cli.Context) error {
	trained, err := loadModel(c)
	if err != nil {
		return err
	}
	if err := checkOutputs(c, c.Args().Slice()...); err != nil {
		return err
	}
	e := evaluation{labels: trained.Labels(), tally: metric.NewTally(trained.Labels()), sums: metric.ForNumbers(trained.Spread())}
	if err := predictTable(c, trained, func() {}, e.add); err != nil {
		return err
	}
	if e.sums.Rows == 0 {
		return fmt.Errorf("no row of %s has a label to compare with; 'gaggle predict' needs none", c.Args().Get(1))
	}
	e.warn(console.New(c.App.ErrWriter))
	report := evalReport{Report: e.tally.Report(), Scores: e.sums.Scores(e.labels)}
	report.Error, report.Rows = e.sums.Score(), e.sums.Rows
	switch path := c.String("plot"); {
	case path == "":
	case trained.IsRegression():
		err = e.points.Save(path, report.Scores)
	default:
		err = chart.ConfusionMatrix(path, report.Report)
	}
	if err != nil {
		return err
	}

	switch {
	case c.Bool("json"):
		return printJSON(c, report)
	case trained.IsRegression():
		_, err = fmt.Fprintf(c.App.Writer, "error %s on %d rows\n", metric.Format(report.Error), report.Rows)
	default:
		err = printEvaluation(c.App.Writer, report.Report)
	}
	for _, line := range append([]string{""}, report.Lines()...) {
		if err == nil {
			_, err = fmt.Fprintln(c.App.Writer, console.Printable(line))
		}
	}
	return err
}

// evalReport is the output of --json. A regression has its RMSE as the error, and no classes.
type evalReport struct {
	*metric.Report
	metric.Scores
}

// An evaluation gathers the rows of a table, in memory that does not grow with them.
type evaluation struct {
	labels        []string
	tally         *metric.Tally
	sums          metric.Sums
	points        chart.Scatter
	read, skipped int
}

func (e *evaluation) add(row model.Row) error {
	switch e.read++; {
	case !row.Labelled:
		e.skipped++
	case !e.sums.IsRegression():
		e.sums.AddClass(row.Probabilities, int(row.Target))
		return e.tally.Add(row.Actual, row.Label)
	case math.IsNaN(row.Target):
		return fmt.Errorf("the label of data row %d, %s, is not a finite number; correct it or leave the cell empty", e.read, text.Quote(row.Actual))
	default:
		e.sums.AddNumber(row.Value, row.Target)
		e.points.Add(row.Target, row.Value)
	}
	return nil
}

func (e *evaluation) warn(screen *console.Console) {
	if e.skipped > 0 {
		screen.Say(fmt.Sprintf("rows left out for having no label: %d", e.skipped))
	}
	if unknown := e.tally.Unknown(); unknown > 0 {
		screen.Say(fmt.Sprintf("rows counted as wrong for a label that the model does not know: %d", unknown))
	}
	never := e.sums.NeverPredicted(func(class int) string { return text.Quote(e.labels[class]) })
	for _, doubt := range []string{e.sums.TooFew(), e.sums.NoBetter(), never} {
		if doubt != "" {
			screen.Log().Warn(doubt)
		}
	}
}

func printEvaluation(w io.Writer, report *metric.Report) error {
	share := func(value *float64) string {
		if value == nil {
			return "-"
		}
		return fmt.Sprintf("%.3f", *value)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "error %.4g on %d rows\n\nCLASS\tROWS\tPRECISION\tRECALL\n", report.Error, report.Rows)
	for _, class := range report.Classes {
		fmt.Fprintf(table, "%s\t%d\t%s\t%s\n", console.Printable(class.Label), class.Rows, share(class.Precision), share(class.Recall))
	}
	if len(report.Confusions) > 0 {
		fmt.Fprint(table, "\nCommonest confusions\nACTUAL\tPREDICTED\tROWS\n")
	}
	for _, confusion := range report.Confusions {
		fmt.Fprintf(table, "%s\t%s\t%d\n", console.Printable(confusion.Actual), console.Printable(confusion.Predicted), confusion.Count)
	}
	return table.Flush()
}
