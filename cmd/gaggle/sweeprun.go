package main

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/internal/front/console"
	"github.com/gaggle/gaggle/sweep"
)

func sweepHere(c *cli.Context, request sweep.Request) (sweepReport, error) {
	switch {
	case c.Bool("upload"):
		return sweepReport{}, misuse(c, "--upload needs --server")
	case request.Params.Data == "" && c.IsSet("nodes"):
		return sweepReport{}, misuse(c, needsFolder)
	}
	screen := console.New(c.App.ErrWriter)
	defer screen.Close()
	cluster, nodes, stop, err := ownCoordinator(c, request.Params, screen.Log())
	if err != nil {
		return sweepReport{}, err
	}
	defer stop()
	dir := c.String("checkpoint")
	if dir == "" {
		if dir, err = cacheFolder(request); err != nil {
			screen.Log().Warn("this sweep cannot be resumed without --checkpoint", "cause", err)
			if dir, err = os.MkdirTemp("", "gaggle-sweep-"); err != nil {
				return sweepReport{}, err
			}
			defer os.RemoveAll(dir)
		}
	}

	shown := 0
	result, err := sweep.Sweep{
		Coordinator: cluster, Spec: request.Spec, Dir: dir,
		Job: coordinator.Job{Name: "sweep", Params: request.Params, Nodes: nodes, Local: len(nodes) == 0, Log: screen.Log()},
		Progress: func(status sweep.Status) {
			// A line for each hundredth of the work is enough for a log.
			if hundredths := 100 * status.Spent / status.Budget; hundredths > shown && status.Best > 0 {
				shown = hundredths
				best := status.Trials[status.Best-1]
				screen.Progress(status.Spent, status.Budget, fmt.Sprintf("round %d/%d  best held-out %s %.4f",
					status.Spent, status.Budget, status.Metric, *cmp.Or(best.Score, best.Error)))
			}
		},
	}.Run(c.Context)
	if err == nil {
		err = saveOutputs(c, screen, result.Winner)
	}
	if c.String("checkpoint") == "" && err == nil {
		_ = os.RemoveAll(dir) // What stays in a cache does no harm.
	}
	if err != nil {
		return sweepReport{}, err
	}
	return sweepReport{ValidationError: result.ValidationError, Params: result.Winner.Params, Status: result.Status, Scores: &result.Scores}, nil
}

// cacheFolder is the same whenever the same command is typed in the same place.
func cacheFolder(request sweep.Request) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	if request.Params.Data, err = filepath.Abs(request.Params.Data); err != nil {
		return "", err
	}
	request.Parallel, request.Params.Since, request.Params.Until = 0, time.Time{}, time.Time{}
	described, err := json.Marshal(request)
	if err != nil {
		return "", err
	}
	hash := sha256.Sum256(described)
	dir := filepath.Join(cache, "gaggle", fmt.Sprintf("sweep-%x", hash[:8]))
	return dir, os.MkdirAll(dir, 0o700)
}

func sweepOnServer(c *cli.Context, request sweep.Request) (report sweepReport, err error) {
	for _, flag := range append(clusterFlags(), &cli.StringFlag{Name: "checkpoint"}) {
		if name := flag.Names()[0]; c.IsSet(name) {
			return report, misuse(c, "--%s is the server's to decide, so it does not go with --server", name)
		}
	}
	client, err := newClient(c)
	if err != nil {
		return report, err
	}
	defer client.Close()
	if err := sendData(c, client, &request.Params); err != nil {
		return report, err
	}
	body, err := json.Marshal(request)
	if err != nil {
		return report, err
	}
	job, err := client.Post(c.Context, "api/sweeps", body)
	if err != nil {
		return report, blameRequest(c, err)
	}
	fmt.Fprintln(c.App.ErrWriter, "submitted job", console.Printable(job.ID))
	if job, err = awaitJob(c, client, job.ID); err != nil {
		return report, err
	}
	if err := errors.Join(json.Unmarshal(job.Detail, &report.Status), json.Unmarshal(job.UsedParams, &report.Params)); err != nil {
		return report, fmt.Errorf("reading the server's report: %w", err)
	}
	if job.ValidationError == nil || report.Best < 1 || report.Best > len(report.Trials) || report.Trials[report.Best-1].Error == nil {
		return report, errors.New("the server's report names no winner")
	}
	report.ValidationError, report.Scores = *job.ValidationError, job.Scores
	if path := c.String("out"); path != "" {
		err = client.Model(c.Context, job.ID, path)
	}
	return report, err
}
