package main

import (
	"github.com/urfave/cli/v2"

	"github.com/gaggle/gaggle/internal/data/reader"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/front/console"
	"github.com/gaggle/gaggle/internal/learn/predict"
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
   gaggle predict model.npz new.csv --keep id > predictions.csv
   gaggle predict model.npz new.csv --positive yes --threshold 0.3
   zcat new.csv.gz | gaggle predict model.npz - --probabilities --keep-going`,
		Flags: append([]cli.Flag{
			&cli.StringSliceFlag{Name: "keep", Usage: "copy these `COLUMNS`, with commas between them, in front of the prediction"},
			&cli.BoolFlag{Name: "keep-going", Usage: "give a bad row an empty prediction, and go on", DisableDefaultText: true},
			&cli.BoolFlag{Name: "probabilities", Usage: "add a column for each class", DisableDefaultText: true},
			sheetFlag(),
			encodingFlag(),
		}, thresholdFlags()...),
		Action: writePredictions,
	}
}

func thresholdFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "positive", Usage: "of two classes, the `LABEL` that is looked for"},
		&cli.Float64Flag{Name: "threshold", Value: predict.DefaultThreshold, Usage: "predict the positive class where its probability is `P` or more"},
	}
}

func writePredictions(c *cli.Context) error {
	if err := refuseSites(c); err != nil {
		return err
	}
	trained, err := loadModel(c)
	if err != nil {
		return err
	}
	options, err := predictOptions(c, trained.Parts())
	if err != nil {
		return err
	}
	for _, list := range c.StringSlice("keep") {
		options.Keep = append(options.Keep, table.ParseList(list)...)
	}
	if c.IsSet("keep") && len(options.Keep) == 0 {
		return misuse(c, "--keep needs a column's name or position")
	}
	out, err := predict.NewCSV(c.App.Writer, trained.Parts(), options, c.Bool("probabilities"))
	if err != nil {
		return misuse(c, "--%v", err)
	}
	_, err = eachTable(c, out.Flush, func(source reader.Source) (predict.Remarks, error) { return out.Predict(c.Context, source) })
	return err
}

// predictOptions reads the flags that predict and eval share.
func predictOptions(c *cli.Context, m predict.Model) (options predict.Options, err error) {
	options.KeepGoing = c.Bool("keep-going")
	switch {
	case c.IsSet("positive"), c.IsSet("threshold") && len(m.Schema.Labels) != 2:
		if options.Threshold, err = m.Threshold(c.String("positive"), c.Float64("threshold")); err != nil {
			return options, misuse(c, "%v", err)
		}
	case c.IsSet("threshold"):
		return options, misuse(c, "--threshold needs --positive LABEL, the class whose probability it is for")
	}
	return options, nil
}

func loadModel(c *cli.Context) (*model.Model, error) {
	if err := needArgs(c, 2, c.NArg()); err != nil {
		return nil, err
	}
	if err := ml.CheckKernel(); err != nil {
		return nil, err
	}
	return model.Load(c.Args().First())
}

// eachTable reads the files that follow the model in the arguments, one after another, and shows
// and returns their remarks. It calls beforeRead whenever it is about to wait for more.
func eachTable(c *cli.Context, beforeRead func(), read func(reader.Source) (predict.Remarks, error)) (all predict.Remarks, err error) {
	for _, path := range c.Args().Tail() {
		err := streamTable(c, path, beforeRead, func(source reader.Source) error {
			remarks, err := read(source)
			showRemarks(c, remarks)
			all.Add(remarks)
			return err
		})
		if err != nil {
			return all, err
		}
	}
	return all, nil
}

func showRemarks(c *cli.Context, remarks predict.Remarks) {
	screen := console.New(c.App.ErrWriter)
	for _, note := range remarks.Notes {
		screen.Say(note)
	}
	for _, warning := range remarks.Warnings {
		screen.Log().Warn(warning)
	}
}
