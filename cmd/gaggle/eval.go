package main

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/gaggle/gaggle/internal/front/chart"
	"github.com/gaggle/gaggle/internal/front/console"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/model"
)

func evalCommand() *cli.Command {
	return &cli.Command{
		Name:      "eval",
		Usage:     "measure a model on labelled rows",
		ArgsUsage: "MODEL FILE",
		Description: `Prints the error, precision and recall by class, and the commonest confusions.

Examples:
   gaggle eval model.npz test.csv
   gaggle eval model.npz letters/validate_letters.txt --plot confusion.png`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "plot", Usage: "draw the confusion matrix into `FILE.png`"},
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
	tally, unlabelled := metric.NewTally(trained.Labels()), 0
	err = predictTable(c, trained, func() {}, func(row model.Row) error {
		if !row.Labelled {
			unlabelled++
			return nil
		}
		return tally.Add(row.Actual, row.Label)
	})
	if err != nil {
		return err
	}
	report := tally.Report()
	if report.Rows == 0 {
		return fmt.Errorf("no row of %s has a label to compare with; 'gaggle predict' needs none", c.Args().Get(1))
	}
	if unlabelled > 0 {
		fmt.Fprintf(c.App.ErrWriter, "rows left out for having no label: %d\n", unlabelled)
	}
	if unknown := tally.Unknown(); unknown > 0 {
		fmt.Fprintf(c.App.ErrWriter, "rows counted as wrong for a label that the model does not know: %d\n", unknown)
	}
	if path := c.String("plot"); path != "" {
		if err := chart.ConfusionMatrix(path, report); err != nil {
			return err
		}
	}
	if c.Bool("json") {
		return printJSON(c, report)
	}
	return printEvaluation(c.App.Writer, report)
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
