package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/gaggle/gaggle/dataset"
)

func splitCommand() *cli.Command {
	return &cli.Command{
		Name:      "split",
		Usage:     "write a table, or the built-in letters, as a folder of shards",
		ArgsUsage: "[FILE...]",
		Description: `Shuffles FILE and writes shards and a validation file that 'gaggle train DIR' reads,
and Python nodes too if every feature is an integer. Without FILE it writes the
standard job's shards of the UCI Letter Recognition data (David J. Slate, 1991).

Examples:
   gaggle split --out letters
   gaggle split customers.csv --label churned --shards 8 --out shards`,
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "out", Usage: "write into the folder `DIR`, which must hold no other shards"},
			&cli.StringFlag{Name: "label", Usage: "the label's `COLUMN`, by name or by position from 1", DefaultText: "the last"},
			&cli.Float64Flag{Name: "holdout", Value: dataset.DefaultHoldout, Usage: "keep this `SHARE` of the rows for validation"},
			&cli.StringFlag{Name: "validate", Usage: "take the validation rows from `FILE` instead"},
			&cli.IntFlag{Name: "shards", Usage: "write `N` shards", DefaultText: "by the table's size"},
			&cli.Uint64Flag{Name: "seed", Value: 1, Usage: "shuffle by the seed `N`"},
			sheetFlag(),
			jsonFlag(),
		}, someJobFlags()...),
		Action: runSplit,
	}
}

type splitResult struct {
	Dir            string   `json:"dir"`
	Shards         int      `json:"shards"`
	TrainingRows   int      `json:"training_rows"`
	ValidationRows int      `json:"validation_rows"`
	Features       int      `json:"features"`
	Labels         []string `json:"labels"`
}

func runSplit(c *cli.Context) error {
	if err := cmp.Or(refuseSites(c), checkSplitFlags(c)); err != nil {
		return err
	}
	source, err := tableSource(c, "label", "sheet")
	if err != nil {
		return err
	}
	source.Holdout, source.Validate, source.Shards, source.Seed = c.Float64("holdout"), c.String("validate"), c.Int("shards"), c.Uint64("seed")
	set, err := ownFiles(c).Split(c.Context, source, c.String("out"))
	if err != nil {
		return err
	}
	for _, note := range set.Notes {
		fmt.Fprintln(c.App.ErrWriter, "note:", note)
	}

	result := splitResult{
		Dir: c.String("out"), Shards: len(set.Shards), ValidationRows: set.Validation.Block.Rows(),
		Features: set.Features, Labels: set.Schema.Labels,
	}
	for _, shard := range set.Shards {
		result.TrainingRows += shard.Block.Rows()
	}
	return printResult(c, result, fmt.Sprintf("%s: shards %d, training rows %d, validation rows %d, features %d, classes %d",
		result.Dir, result.Shards, result.TrainingRows, result.ValidationRows, result.Features, len(result.Labels)))
}

func checkSplitFlags(c *cli.Context) error {
	for _, flag := range []string{"label", "sheet", "holdout", "validate", "shards", "seed", "ignore", "type", "missing", "encoding"} {
		if c.IsSet(flag) && c.NArg() == 0 {
			return misuse(c, "--%s needs a FILE, as the standard shards are fixed", flag)
		}
	}
	switch holdout := c.Float64("holdout"); {
	case slices.Contains(c.Args().Slice(), ""):
		return misuse(c, "the name of the FILE is empty")
	case c.String("out") == "":
		return misuse(c, "split needs --out DIR")
	case !(holdout > 0 && holdout < 1):
		return misuse(c, "--holdout must lie between 0 and 1")
	case c.IsSet("holdout") && c.IsSet("validate"):
		return misuse(c, "give --holdout or --validate, not both")
	case c.IsSet("shards") && c.Int("shards") < 1:
		return misuse(c, "--shards must be 1 or more")
	}
	return nil
}
