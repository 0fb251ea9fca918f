package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/gaggle/gaggle/internal/base/confine"
	"github.com/gaggle/gaggle/internal/front/apiclient"
	"github.com/gaggle/gaggle/internal/front/console"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/jobs"
)

func jobsCommand() *cli.Command {
	return &cli.Command{
		Name:  "jobs",
		Usage: "submit and manage jobs on a coordinator that has --http",
		Description: `Examples:
   gaggle coordinator 9090 2 --http 8080 --state state --local &
   gaggle jobs submit customers.csv --upload --label churned --wait
   gaggle jobs list
   gaggle jobs model 1 --out model.npz`,
		// These are for `gaggle jobs --server URL list`.
		Flags: []cli.Flag{&cli.StringFlag{Name: "server", Hidden: true}, &cli.StringFlag{Name: "token", Hidden: true}},
		Subcommands: []*cli.Command{
			jobsSubcommand("submit", "[DIR|FILE...|site:NAME]", "queue a job and print its id", submitJob, `
   gaggle jobs submit /data/letters --rounds 50          a path on the coordinator's machine
   gaggle jobs submit customers.csv --upload --wait      a table on this one`,
				append(jobFlags(),
					&cli.BoolFlag{Name: "upload", Usage: "send the table, and any --validate file, from this machine", DisableDefaultText: true},
					&cli.BoolFlag{Name: "wait", Usage: "then wait for the job, as 'gaggle jobs wait' does", DisableDefaultText: true})...),
			jobsSubcommand("list", "", "list the jobs, newest first", listJobs, `
   gaggle jobs list --state running`,
				&cli.StringFlag{Name: "state", Usage: "only jobs in `STATE`: pending, running, finished, failed or cancelled"}),
			jobsSubcommand("show", "ID", "describe a job", onJob(1, showJob), `
   gaggle jobs show 7 --json | jq .errors`),
			jobsSubcommand("wait", "ID", "follow a job to its end, and exit 1 unless it finishes", onJob(1, reportEnd), `
   gaggle jobs wait "$(gaggle jobs submit /data/letters)"`),
			jobsSubcommand("cancel", "ID", "cancel a pending or running job", onJob(1, cancelJob), `
   gaggle jobs cancel 7`),
			jobsSubcommand("model", "ID [FILE]", "download a finished job's model", onJob(2, downloadModel), `
   gaggle jobs model 7 --out model.npz`,
				&cli.StringFlag{Name: "out", Usage: "save it as `FILE`", DefaultText: "model-ID.npz"}),
			jobsSubcommand("delete", "ID...", "delete ended jobs and their files", deleteJobs, `
   gaggle jobs delete 5 6 7`),
		},
	}
}

type jobsAction func(*cli.Context, *apiclient.Client) error

func jobsSubcommand(name, args, usage string, action jobsAction, examples string, flags ...cli.Flag) *cli.Command {
	return &cli.Command{
		Name: name, ArgsUsage: args, Usage: usage, Description: "Examples:" + examples,
		Flags: slices.Concat(flags, clientFlags(), []cli.Flag{jsonFlag()}),
		Action: func(c *cli.Context) error {
			client, err := newClient(c)
			if err != nil {
				return err
			}
			defer client.Close()
			return action(c, client)
		},
	}
}

func clientFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "server", EnvVars: variable("server"), Value: "127.0.0.1:8080", Usage: "the coordinator's --http address, as `URL` or HOST:PORT"},
		&cli.StringFlag{Name: "token", EnvVars: variable("token"), Usage: "the coordinator's `SECRET`; set the variable instead to keep it out of ps", DefaultText: "none"},
	}
}

func newClient(c *cli.Context) (*apiclient.Client, error) {
	client, err := apiclient.New(clientFlag(c, "server"), clientFlag(c, "token"))
	if err != nil {
		return nil, misuse(c, "--server: %v", err)
	}
	return client, nil
}

// clientFlag reads a flag that may also stand before the subcommand.
func clientFlag(c *cli.Context, name string) string {
	return cmp.Or(c.Lineage()[1].String(name), c.String(name))
}

// onJob gives action the id that is the first of at most so many arguments.
func onJob(most int, action func(c *cli.Context, client *apiclient.Client, id string) error) jobsAction {
	return func(c *cli.Context, client *apiclient.Client) error {
		id := c.Args().First()
		if err := cmp.Or(needArgs(c, 1, most), checkJobID(c, id)); err != nil {
			return err
		}
		return action(c, client, id)
	}
}

func checkJobID(c *cli.Context, id string) error {
	if _, err := strconv.ParseUint(id, 10, 64); err != nil {
		return misuse(c, "%q is not a job's id, a number from 'gaggle jobs list'", id)
	}
	return nil
}

func submitJob(c *cli.Context, client *apiclient.Client) error {
	p, err := jobParams(c)
	if err != nil {
		return err
	}
	if err := sendData(c, client, &p); err != nil {
		return err
	}
	job, err := client.Submit(c.Context, p)
	switch {
	case err != nil:
		return blameRequest(c, err)
	case c.Bool("wait"):
		fmt.Fprintln(c.App.ErrWriter, "submitted job", console.Printable(job.ID))
		return reportEnd(c, client, job.ID)
	}
	return printResult(c, job, console.Printable(job.ID))
}

// sendData makes p's paths ones that the coordinator can read: uploads with --upload,
// and otherwise this shell's files if the coordinator is on this machine.
func sendData(c *cli.Context, client *apiclient.Client, p *params.Params) error {
	if c.Bool("upload") && p.Data == "" {
		return misuse(c, "--upload needs a table FILE")
	}
	if c.Bool("upload") && p.OnSites() {
		return misuse(c, "--upload does not go with site:NAME, whose rows stay at the sites")
	}
	paths := []*string{&p.Data, &p.Validate}
	for i := range p.MoreData {
		paths = append(paths, &p.MoreData[i])
	}
	for _, path := range paths {
		switch _, missing := os.Stat(*path); {
		case *path == "":
		case *path == confine.StdinPath: // The coordinator could get it in no other way.
			if !c.Bool("upload") {
				return misuse(c, "standard input reaches a coordinator only with --upload")
			}
			upload, err := client.UploadStream(c.Context, "standard input", ownFiles(c).Stdin)
			if err != nil {
				return err
			}
			*path = upload.Data
		case c.Bool("upload"):
			upload, err := client.Upload(c.Context, *path)
			if err != nil {
				return err
			}
			*path = upload.Data
		case client.OnThisMachine() && missing == nil:
			if absolute, err := filepath.Abs(*path); err == nil {
				*path = absolute
			}
		}
	}
	return nil
}

// blameRequest is blameFlag, except that a file which the server lacks is a failure, as it is for `gaggle train`.
func blameRequest(c *cli.Context, err error) error {
	if bad, ok := errors.AsType[*param.Error](err); ok && !c.Bool("upload") && (bad.Name == "data" || bad.Name == "more_data" || bad.Name == "validate") {
		return fmt.Errorf("%w; --upload sends a table from this machine", err)
	}
	return blameFlag(c, err)
}

func listJobs(c *cli.Context, client *apiclient.Client) error {
	if err := needArgs(c, 0, 0); err != nil {
		return err
	}
	list, err := client.List(c.Context, jobs.State(c.String("state")))
	switch {
	case err != nil:
		return blameFlag(c, err)
	case c.Bool("json"):
		return printJSON(c, map[string][]jobs.Job{"jobs": list})
	}
	return printJobs(c.App.Writer, list)
}

func showJob(c *cli.Context, client *apiclient.Client, id string) error {
	job, err := client.Get(c.Context, id)
	switch {
	case err != nil:
		return err
	case c.Bool("json"):
		return printJSON(c, job)
	}
	return printJob(c.App.Writer, job)
}

// reportEnd prints a job's result, and under --json also a job that has none.
func reportEnd(c *cli.Context, client *apiclient.Client, id string) error {
	job, err := awaitJob(c, client, id)
	switch {
	case c.Bool("json") && job.State.Ended():
		return cmp.Or(printJSON(c, job), err)
	case err == nil && job.ValidationError != nil:
		err = printScores(c, *job.ValidationError, job.Scores)
	}
	return err
}

// awaitJob shows a job's progress until it ends. It fails unless the job finishes.
func awaitJob(c *cli.Context, client *apiclient.Client, id string) (jobs.Job, error) {
	screen := console.New(c.App.ErrWriter)
	defer screen.Close()
	job, err := client.Wait(c.Context, id, screen)
	switch {
	case errors.Is(err, context.Canceled):
		return job, fmt.Errorf("interrupted; job %s goes on, and 'gaggle jobs cancel %[1]s' ends it", id)
	case err != nil:
		return job, err
	case job.State == jobs.Cancelled:
		return job, fmt.Errorf("job %s was cancelled: %s", id, console.Printable(job.Cause))
	case job.State != jobs.Finished:
		return job, fmt.Errorf("job %s failed: %s", id, console.Printable(job.Cause))
	}
	return job, nil
}

func cancelJob(c *cli.Context, client *apiclient.Client, id string) error {
	job, err := client.Cancel(c.Context, id)
	if err != nil {
		return err
	}
	return printResult(c, job, "cancelled job "+id)
}

func downloadModel(c *cli.Context, client *apiclient.Client, id string) error {
	if c.NArg() == 2 && c.IsSet("out") {
		return misuse(c, "name the file once, as FILE or with --out")
	}
	path := cmp.Or(c.String("out"), c.Args().Get(1), "model-"+id+".npz")
	if err := client.Model(c.Context, id, path); err != nil {
		return err
	}
	return printResult(c, map[string]string{"id": id, "model": path}, console.Printable(path))
}

func deleteJobs(c *cli.Context, client *apiclient.Client) error {
	if err := needArgs(c, 1, math.MaxInt); err != nil {
		return err
	}
	ids := c.Args().Slice()
	for _, id := range ids {
		if err := checkJobID(c, id); err != nil {
			return err
		}
	}
	for _, id := range ids {
		if err := client.Delete(c.Context, id); err != nil {
			return err
		}
		if !c.Bool("json") {
			fmt.Fprintln(c.App.Writer, "deleted job", id)
		}
	}
	if c.Bool("json") {
		return printJSON(c, map[string][]string{"deleted": ids})
	}
	return nil
}
