package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/gaggle/gaggle/internal/base/atomicfile"
	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/sweep"
)

func sweepCommand() *cli.Command {
	const search, where = "Search", "Where it runs"
	return &cli.Command{
		Name:      "sweep",
		Usage:     "search for the best parameters with Hyperband",
		ArgsUsage: "[DIR|FILE...|site:NAME]",
		Description: `A model's flag may hold a range, LOW..HIGH, or choices, A/B/C. Without any, the sweep takes
ranges that suit the model. Run an interrupted sweep again, and it goes on.

Examples:
   gaggle sweep letters --eta 1e-5..1e-2 --hidden 64/128/256 --out best.npz
   gaggle sweep customers.csv --label churned --max-rounds 27 --out best.npz
   gaggle sweep letters --grid --eta 1e-4/1e-3 --hidden 20/40/80 --max-rounds 10
   gaggle sweep letters --nodes compute_nodes.txt
   gaggle sweep customers.csv --upload --server 127.0.0.1:8080 --out best.npz
   gaggle sweep --max-rounds 243 --dry-run`,
		Flags: slices.Concat(jobFlags("rounds", "follow"), clusterFlags(), []cli.Flag{
			&cli.IntFlag{Name: "min-rounds", Value: sweep.DefaultMinRounds, Usage: "train every trial for at least `N` rounds", Category: search},
			&cli.IntFlag{Name: "max-rounds", Value: sweep.DefaultMaxRounds, Usage: "train the best trials for `N` rounds", Category: search},
			&cli.IntFlag{Name: "factor", Value: sweep.DefaultFactor, Usage: "promote one trial in `N`, to N times the rounds", Category: search},
			&cli.IntFlag{Name: "parallel", Value: sweep.DefaultParallel, Usage: "train `N` trials at once", Category: search},
			&cli.StringFlag{Name: "metric", Usage: "rank by `NAME`: error, log_loss, auc or average_precision; for a number rmse, mae or r2", Category: search, DefaultText: "error or rmse"},
			&cli.BoolFlag{Name: "random", Usage: "spend the same budget on plain random search", Category: search, DisableDefaultText: true},
			&cli.BoolFlag{Name: "grid", Usage: "train every combination of the choices to --max-rounds", Category: search, DisableDefaultText: true},
			&cli.BoolFlag{Name: "dry-run", Usage: "print the plan and train nothing", Category: search, DisableDefaultText: true},

			&cli.StringFlag{Name: "server", Usage: "queue the sweep on the coordinator whose --http address is `URL`", Category: where},
			&cli.StringFlag{Name: "token", EnvVars: variable("token"), Usage: "that coordinator's `SECRET`", Category: where, DefaultText: "none"},
			&cli.BoolFlag{Name: "upload", Usage: "send the table to that coordinator", Category: where, DisableDefaultText: true},

			&cli.StringFlag{Name: "checkpoint", Usage: "keep progress in `DIR`", DefaultText: "your cache folder, until the sweep ends"},
			&cli.StringFlag{Name: "out", Usage: "save the winner as `FILE.npz`"},
			&cli.StringFlag{Name: "trials", Usage: "list all trials in `FILE.csv`", DefaultText: "FILE-trials.csv beside --out"},
			jsonFlag(),
		}),
		Action: runSweep,
	}
}

// sweepReport is the output of --json.
type sweepReport struct {
	ValidationError float64       `json:"validation_error"`
	Seconds         float64       `json:"seconds"`
	Params          params.Params `json:"parameters"`
	sweep.Status
	*metric.Scores
}

func runSweep(c *cli.Context) error {
	start := time.Now()
	request, err := sweepRequest(c)
	if err != nil {
		return blameFlag(c, err)
	}
	if c.Bool("dry-run") {
		return printPlan(c, request.Spec)
	}
	if out := c.String("out"); out != "" && !c.IsSet("trials") {
		if err := c.Set("trials", strings.TrimSuffix(out, filepath.Ext(out))+"-trials.csv"); err != nil {
			return err
		}
	}
	if err := checkOutputs(c, jobInputs(c, request.Params)...); err != nil {
		return err
	}

	run := sweepHere
	if c.IsSet("server") {
		run = sweepOnServer
	}
	report, err := run(c, request)
	if err != nil {
		return blameFlag(c, err)
	}
	if path := c.String("trials"); path != "" {
		if err := atomicfile.Write(path, report.WriteCSV); err != nil {
			return err
		}
		fmt.Fprintln(c.App.ErrWriter, "listed the trials in", path)
	}
	best := report.Trials[report.Best-1]
	if f, err := families.Named(report.Params.Model); err == nil && f.Scheduled && best.Rounds < request.MaxRounds {
		fmt.Fprintf(c.App.ErrWriter, "the winner stopped at round %d of a learning-rate schedule of %d, so 'gaggle train --rounds %[1]d' will train differently\n",
			best.Rounds, request.MaxRounds)
	}
	report.Seconds = time.Since(start).Seconds()
	if c.Bool("json") {
		return printJSON(c, report)
	}
	fmt.Fprintf(c.App.Writer, "best of %d trials: %s --rounds %d\nheld-out error %s\n", len(report.Trials), best.Flags(), best.BestRound, metric.Format(*best.Error))
	if best.Score != nil {
		fmt.Fprintf(c.App.Writer, "held-out %s %s\n", request.Metric, metric.Format(*best.Score))
	}
	return printScores(c, report.ValidationError, report.Scores)
}

// sweepRequest sorts the model's flags into ranges and fixed values.
func sweepRequest(c *cli.Context) (request sweep.Request, err error) {
	for _, name := range []string{"min-rounds", "max-rounds", "factor", "parallel"} {
		if c.Int(name) <= 0 {
			return request, misuse(c, "--%s must be above 0", name)
		}
	}
	spec := sweep.Spec{
		Ranges: map[string]string{}, MinRounds: c.Int("min-rounds"), MaxRounds: c.Int("max-rounds"),
		Factor: c.Int("factor"), Parallel: c.Int("parallel"), Random: c.Bool("random"), Grid: c.Bool("grid"), Metric: c.String("metric"),
	}
	var searched []string
	for _, d := range params.Definitions() {
		if text := c.String(d.Flag()); sweep.Searchable(d.Name) && (strings.Contains(text, "..") || strings.Contains(text, "/")) {
			spec.Ranges[d.Name], searched = text, append(searched, d.Name)
		}
	}
	if request.Spec, err = spec.Check(); err != nil {
		return request, err
	}
	request.Params, err = jobParams(c, searched...)
	return request, err
}

func printPlan(c *cli.Context, spec sweep.Spec) error {
	plan, rounds := spec.Plan()
	if plan.Warning != "" {
		fmt.Fprintln(c.App.ErrWriter, "warning:", plan.Warning)
	}
	if c.Bool("json") {
		return printJSON(c, plan)
	}
	for i, first := range plan.Brackets {
		fmt.Fprintf(c.App.Writer, "bracket %d: %d trials, first to round %d\n", i+1, first.Trials, first.Rounds)
	}
	_, err := fmt.Fprintf(c.App.Writer, "%d rounds in all\n", rounds)
	return err
}
