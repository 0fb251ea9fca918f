package main

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/gaggle/gaggle/internal/cluster/hub"
	"github.com/gaggle/gaggle/internal/cluster/link"
	"github.com/gaggle/gaggle/internal/data/reader"
	"github.com/gaggle/gaggle/internal/front/chart"
	"github.com/gaggle/gaggle/internal/front/console"
	"github.com/gaggle/gaggle/internal/learn/explain"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/internal/learn/predict"
	"github.com/gaggle/gaggle/ml"
)

func evalCommand() *cli.Command {
	return &cli.Command{
		Name:      "eval",
		Usage:     "measure a model on labelled rows, and explain it",
		ArgsUsage: "MODEL FILE...|site:NAME",
		Description: `Prints the scores beside those of always guessing the same and, for classes, precision
and recall by class and the commonest confusions.

Examples:
   gaggle eval model.npz test.csv --importance
   gaggle eval model.npz test.csv --positive yes --threshold 0.3 --report report.html
   gaggle eval model.npz letters/validate_letters.txt --plot confusion.png
   gaggle eval model.npz site:patients --listen 9090 --sites 4`,
		Flags: slices.Concat([]cli.Flag{
			&cli.BoolFlag{Name: "importance", Usage: "rank the columns by how much the score suffers when each is shuffled", DisableDefaultText: true},
			reportFlag(),
			&cli.StringFlag{Name: "plot", Usage: "draw the confusion matrix, or predicted against actual numbers, into `FILE.png`"},
			&cli.BoolFlag{Name: "keep-going", Usage: "leave out a bad row, and go on", DisableDefaultText: true},
		}, thresholdFlags(), onlySiteFlags(), []cli.Flag{sheetFlag(), encodingFlag(), jsonFlag()}),
		Action: eval,
	}
}

// evalReport is the output of --json. A regression has its RMSE as the error, and no classes.
type evalReport struct {
	*metric.Report
	metric.Scores
	Threshold  *float64             `json:"threshold,omitzero"`
	Importance []explain.Importance `json:"importance,omitzero"`
}

func eval(c *cli.Context) error {
	trained, err := loadModel(c)
	if err != nil {
		return err
	}
	m := trained.Parts()
	options, err := predictOptions(c, m)
	if err != nil {
		return err
	}
	if err := checkOutputs(c, c.Args().Slice()...); err != nil {
		return err
	}

	options.CheckLabels = true
	p := params.Params{Data: c.Args().Get(1), MoreData: c.Args().Tail()[1:]}
	for _, name := range []string{params.Sites.Name, params.Sheet.Name} {
		if c.IsSet(name) {
			p = p.With(param.Values{name: c.String(name)})
		}
	}
	switch onSites, err := checkListenFlags(c, p); {
	case err != nil:
		return err
	case onSites:
		return withSiteJob(c, p, func(job *hub.Job) error { return evalSites(c, job, m, options) })
	}
	return evalFiles(c, m, options)
}

func evalSites(c *cli.Context, job *hub.Job, m predict.Model, options predict.Options) error {
	evaluation, err := job.Evaluate(c.Context, m, link.Scan{Encoding: c.String("encoding"), KeepGoing: options.KeepGoing, Threshold: options.Threshold})
	if err != nil {
		return err
	}
	showRemarks(c, evaluation.OfTables)
	var points chart.Scatter
	if c.IsSet("plot") && m.IsRegression() {
		binned, err := evaluation.Predictions(c.Context)
		if err != nil {
			return err
		}
		for _, point := range binned {
			points.Add(point.X, point.Y)
		}
	}
	return showEvaluation(c, m, options, evaluation, &points, evaluation.OfTables)
}

func evalFiles(c *cli.Context, m predict.Model, options predict.Options) error {
	evaluation := explain.NewEvaluation(m, options.Threshold, c.Bool("importance") || c.IsSet("report"))
	var points chart.Scatter
	remarks, err := eachTable(c, func() {}, func(source reader.Source) (predict.Remarks, error) {
		return m.Table(c.Context, source, options, func(row predict.Row) error {
			if row.Labelled && m.IsRegression() {
				points.Add(row.Target, row.Outputs[0])
			}
			return evaluation.Add(row)
		})
	})
	if err != nil {
		return err
	}
	return showEvaluation(c, m, options, evaluation, &points, remarks)
}

// showEvaluation is given a regression's points, and the remarks about the files.
func showEvaluation(c *cli.Context, m predict.Model, options predict.Options, evaluation explain.Evaluated, points *chart.Scatter, remarks predict.Remarks) error {
	if evaluation.Rows() == 0 {
		return fmt.Errorf("no row of %s has a label to compare with; 'gaggle predict' needs none", c.Args().Get(1))
	}
	showRemarks(c, evaluation.Remarks())

	// This comes first, so that the scores count the bytes that any sites send for it.
	importance, err := explainModel(c, evaluation, remarks)
	if err != nil {
		return err
	}
	report := evalReport{Report: evaluation.Classes(), Scores: evaluation.Scores(), Importance: importance}
	if options.Threshold != nil {
		report.Threshold, report.Positive = &options.Threshold.Least, m.Schema.Labels[options.Threshold.Positive]
	}
	switch path := c.String("plot"); {
	case path == "":
	case m.IsRegression():
		err = points.Save(path, report.Scores)
	default:
		err = chart.ConfusionMatrix(path, report.Report)
	}
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return printJSON(c, report)
	}
	return report.print(c.App.Writer, m)
}

// explainModel does what --report and --importance ask for. remarks are those about the files.
func explainModel(c *cli.Context, evaluation explain.Evaluated, remarks predict.Remarks) ([]explain.Importance, error) {
	workers := ml.NewWorkers(0)
	switch {
	case c.IsSet("report"):
		findings, err := evaluation.Findings(c.Context, workers)
		if err != nil {
			return nil, err
		}
		findings.Add(remarks)
		if err := saveReport(c, findings, c.Args().Tail()); err != nil || !c.Bool("importance") {
			return nil, err
		}
		return findings.Importance, nil
	case c.Bool("importance"):
		return evaluation.Importance(c.Context, workers)
	}
	return nil, nil
}

func (r evalReport) print(w io.Writer, m predict.Model) (err error) {
	if m.IsRegression() {
		_, err = fmt.Fprintf(w, "error %s on %d rows\n", metric.Format(r.Error), r.Rows)
	} else {
		err = printEvaluation(w, r.Report)
	}
	lines := append([]string{""}, r.Lines()...)
	if r.Threshold != nil {
		lines = append(lines, fmt.Sprintf("the class %.60q is predicted where its probability is %v or more", r.Positive, *r.Threshold))
	}
	for _, line := range lines {
		if err == nil {
			_, err = fmt.Fprintln(w, console.Printable(line))
		}
	}
	if err != nil || r.Importance == nil {
		return err
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\nImportance: the rise in the %s when a column is shuffled\nCOLUMN\tLOSS\n", explain.LossMetric(m).Title)
	for _, column := range r.Importance {
		fmt.Fprintf(table, "%s\t%s\n", shorten(column.Column, 60), metric.Format(column.Loss))
	}
	return table.Flush()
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
