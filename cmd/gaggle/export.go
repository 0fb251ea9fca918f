package main

import (
	"io"

	"github.com/urfave/cli/v2"

	"github.com/gaggle/gaggle/internal/base/atomicfile"
	"github.com/gaggle/gaggle/internal/front/console"
	"github.com/gaggle/gaggle/model"
)

func exportCommand() *cli.Command {
	return &cli.Command{
		Name:      "export",
		Usage:     "write a model as ONNX, for other programs to run",
		ArgsUsage: "MODEL",
		Description: `The file has an input of shape [rows, 1] for each column, under its name: double for
numbers and for dates, as seconds since 1970 in UTC, and string for categories. NaN and
the empty string are missing. Its outputs are prediction and, for classes, probabilities.

Example:
   gaggle export model.npz --onnx model.onnx`,
		Flags:  []cli.Flag{&cli.StringFlag{Name: "onnx", Usage: "write to `FILE`"}},
		Action: withArgs(1, 1, export),
	}
}

func export(c *cli.Context) error {
	if !c.IsSet("onnx") {
		return misuse(c, "export needs --onnx FILE")
	}
	if err := checkOutput(c, "onnx", c.Args().Slice()); err != nil {
		return err
	}
	trained, err := model.Load(c.Args().First())
	if err != nil {
		return err
	}
	var notes []string
	err = atomicfile.Write(c.String("onnx"), func(w io.Writer) (err error) {
		notes, err = trained.WriteONNX(w)
		return err
	})
	if err != nil {
		return err
	}
	screen := console.New(c.App.ErrWriter)
	for _, note := range append(notes, "exported the model as "+c.String("onnx")) {
		screen.Say(note)
	}
	return nil
}
