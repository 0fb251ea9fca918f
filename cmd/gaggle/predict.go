package main

import (
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/gaggle/gaggle/internal/base/csvsafe"
	"github.com/gaggle/gaggle/internal/data/reader"
	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/internal/front/console"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/model"
)

func predictCommand() *cli.Command {
	return &cli.Command{
		Name:      "predict",
		Usage:     "write a prediction for each row of a table, as CSV",
		ArgsUsage: "MODEL FILE...",
		Description: `Columns are matched by name. FILE may be - for standard input.

Examples:
   gaggle predict model.npz new.csv > predictions.csv
   zcat new.csv.gz | gaggle predict model.npz - --probabilities`,
		Flags: []cli.Flag{
			sheetFlag(),
			encodingFlag(),
			&cli.BoolFlag{Name: "probabilities", Usage: "add a column for each class", DisableDefaultText: true},
		},
		Action: predict,
	}
}

func predict(c *cli.Context) error {
	trained, err := loadModel(c)
	if err != nil {
		return err
	}
	header := []string{"prediction", "confidence"}
	if trained.IsRegression() {
		if header = header[:1]; c.Bool("probabilities") {
			return misuse(c, "--probabilities applies only to classes, and this model predicts a number")
		}
	}
	if c.Bool("probabilities") {
		for _, label := range trained.Labels() {
			header = append(header, csvsafe.Cell(label))
		}
	}

	// The header waits for the first row, so that a refused file leaves no output.
	out, record := csvsafe.NewWriter(c.App.Writer), header
	writeHeader := func() {
		if header != nil {
			_ = out.Write(header) // The writer keeps its error for the next row, or for Error.
			header = nil
		}
	}
	err = predictTable(c, trained, out.Flush, func(row model.Row) error {
		writeHeader()
		if trained.IsRegression() {
			record[0] = text.FormatNumber(row.Value)
			return out.Write(record)
		}
		record[0], record[1] = csvsafe.Cell(row.Label), formatProbability(row.Confidence)
		for class := range record[2:] {
			record[2+class] = formatProbability(row.Probabilities[class])
		}
		return out.Write(record)
	})
	if err == nil {
		writeHeader()
	}
	if out.Flush(); err != nil {
		return err
	}
	return out.Error()
}

func formatProbability(p float64) string { return strconv.FormatFloat(p, 'f', 6, 64) }

func loadModel(c *cli.Context) (*model.Model, error) {
	if err := needArgs(c, 2, c.NArg()); err != nil {
		return nil, err
	}
	if err := ml.CheckKernel(); err != nil {
		return nil, err
	}
	return model.Load(c.Args().First())
}

// predictTable runs a model over the files that follow it in the arguments, one after another.
// It calls beforeRead whenever it is about to wait for more.
func predictTable(c *cli.Context, trained *model.Model, beforeRead func(), visit func(model.Row) error) error {
	screen := console.New(c.App.ErrWriter)
	for _, path := range c.Args().Tail() {
		err := streamTable(c, path, beforeRead, func(table reader.Source) error {
			notes, err := trained.PredictTable(table, table.Name, visit)
			for _, note := range notes {
				screen.Say(note)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
