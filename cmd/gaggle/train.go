package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/internal/front/console"
	"github.com/gaggle/gaggle/internal/front/thriftclient"
	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/ml"
)

const needsFolder = "a cluster needs DIR; 'gaggle split --out DIR' writes the standard shards"

func trainCommand() *cli.Command {
	return &cli.Command{
		Name:      "train",
		Usage:     "train a model on a folder of shards or a table, here, on a cluster or at sites",
		ArgsUsage: "[DIR|FILE...|site:NAME]",
		Description: `Examples:
   gaggle train                                  the standard job on the built-in letters
   gaggle train customers.csv --label churned --out model.npz --report report.html
   gaggle train letters --model mlp --plot curve.png
   gaggle train letters --nodes compute_nodes.txt --checkpoint saved
   gaggle train letters --nodes compute_nodes.txt --coordinator 127.0.0.1:9090
   gaggle train site:patients --listen 9090 --sites 4 --label disease --model trees --out model.npz`,
		Flags: slices.Concat(jobFlags(), clusterFlags(), []cli.Flag{
			&cli.StringFlag{Name: "coordinator", Usage: "have the Python or Go coordinator at `HOST:PORT` run the job", Category: "Where it runs"},
			dataOnNodesFlag("Where it runs"),
			&cli.StringFlag{Name: "checkpoint", Usage: "save progress in `DIR`, and go on from what is there"},
			&cli.StringFlag{Name: "out", Usage: "save the model as `FILE.npz`"},
			&cli.StringFlag{Name: "plot", Usage: "draw the learning curve into `FILE.png`"},
			reportFlag(),
			jsonFlag(),
		}),
		Action: train,
	}
}

// trainReport is the output of --json. A client of a coordinator learns only the first two.
type trainReport struct {
	ValidationError float64 `json:"validation_error"`
	Seconds         float64 `json:"seconds"`
	*trainDetails
}

type trainDetails struct {
	TrainingSeconds  float64       `json:"training_seconds"`
	Rounds           int           `json:"rounds"`
	ResumedFromRound int           `json:"resumed_from_round"`
	Errors           []float64     `json:"errors"`
	Shards           int           `json:"shards"`
	Kernel           string        `json:"kernel"`
	Params           params.Params `json:"parameters"`
	coordinator.Scores
	clusterReport
}

func train(c *cli.Context) error {
	start := time.Now()
	p, err := jobParams(c)
	if err != nil {
		return err
	}
	if p.Data == "" && (c.IsSet("nodes") || c.IsSet("coordinator")) {
		return misuse(c, needsFolder)
	}

	if c.Bool("data-on-nodes") && (c.IsSet("coordinator") || !c.IsSet("nodes")) {
		return misuse(c, "--data-on-nodes needs --nodes FILE and no --coordinator, which takes the flag when it is started")
	}

	run := trainHere
	if c.IsSet("coordinator") {
		run = trainAsClient
	}
	report, err := run(c, p)
	if err != nil {
		return blameFlag(c, err)
	}
	report.Seconds = time.Since(start).Seconds()
	showTime(c, report.Seconds)
	if c.Bool("json") {
		return printJSON(c, report)
	}
	if report.trainDetails == nil {
		return printScores(c, report.ValidationError, nil)
	}
	return printScores(c, report.ValidationError, &report.Scores)
}

// printScores keeps standard output to the one line that scripts read. scores may be nil.
func printScores(c *cli.Context, validationError float64, scores *coordinator.Scores) error {
	rows := "validation"
	if scores != nil {
		for _, line := range scores.Lines() {
			fmt.Fprintln(c.App.ErrWriter, console.Printable(line))
		}
		if scores.OnTrainingRows {
			rows = "training"
		}
	}
	_, err := fmt.Fprintf(c.App.Writer, "%s error %s\n", rows, metric.Format(validationError))
	return err
}

func trainHere(c *cli.Context, p params.Params) (trainReport, error) {
	screen := console.New(c.App.ErrWriter)
	defer screen.Close()
	cluster, nodes, stop, err := ownCoordinator(c, p, screen.Log())
	if err != nil {
		return trainReport{}, err
	}
	defer stop()
	if err := checkOutputs(c, jobInputs(c, p)...); err != nil {
		return trainReport{}, err
	}
	checkpoints, release, err := openCheckpoints(c)
	if err != nil {
		return trainReport{}, err
	}
	defer release()

	result, err := cluster.Train(c.Context, coordinator.Job{
		Name: "train", Params: p, Nodes: nodes, Local: len(nodes) == 0, Checkpoints: checkpoints,
		Progress: func(at coordinator.Progress) { showProgress(screen, at) },
	})
	if err != nil {
		return trainReport{}, err
	}
	if p.Model == "" && result.Params.Model == families.ForTable {
		screen.Say(fmt.Sprintf("for a table, --model %s usually gives a better model, and needs no settings", families.Best))
	}
	return trainReport{ValidationError: result.ValidationError(), trainDetails: &trainDetails{
		TrainingSeconds: result.Training.Seconds(), Rounds: result.Round, ResumedFromRound: result.ResumedFrom,
		Errors: result.Errors, Shards: result.Shards, Kernel: ml.Kernel(), Params: result.Params, Scores: result.Scores,
		clusterReport: reportCluster(c, cluster),
	}}, saveOutputs(c, screen, result)
}

func showProgress(screen *console.Console, at coordinator.Progress) {
	switch {
	case at.Shards == 0:
		screen.Say("waiting for the first shard, a file named train*")
	case at.Task == metric.Regression:
		screen.Progress(at.Round, at.Rounds, fmt.Sprintf("round %d/%d  RMSE %s", at.Round, at.Rounds, metric.Format(at.Errors[at.Round])))
	case at.Waiting:
		screen.Say(fmt.Sprintf("error %.4f after round %d; waiting for more shards, or a file named _SUCCESS", at.Errors[at.Round], at.Round))
	default:
		screen.Progress(at.Round, at.Rounds, fmt.Sprintf("round %d/%d  error %.4f", at.Round, at.Rounds, at.Errors[at.Round]))
	}
}

func trainAsClient(c *cli.Context, p params.Params) (trainReport, error) {
	if _, err := checkListenFlags(c, p); p.OnSites() {
		return trainReport{}, err
	}
	if !c.IsSet("nodes") {
		return trainReport{}, misuse(c, "--coordinator needs --nodes FILE, a path on the coordinator's machine")
	}
	for _, name := range c.LocalFlagNames() {
		if !thriftclient.Carries(name) && !slices.Contains([]string{"coordinator", "nodes", "tls", "json"}, name) {
			return trainReport{}, misuse(c, "the call to a coordinator cannot carry --%s; leave out --coordinator to coordinate the nodes from here", name)
		}
	}
	if cmp.Or(p.Model, thriftclient.Model) != thriftclient.Model {
		return trainReport{}, misuse(c, "the call to a coordinator cannot carry --model %s; leave out --coordinator, or use 'gaggle jobs submit'", p.Model)
	}
	p, err := p.For(param.Folder)
	if err != nil {
		return trainReport{}, err
	}
	dialer, err := clusterDialer(c)
	if err != nil {
		return trainReport{}, err
	}
	rate, err := thriftclient.Client{Address: c.String("coordinator"), Dialer: dialer}.Train(c.Context, c.String("nodes"), p)
	return trainReport{ValidationError: rate}, err
}
