package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/netip"
	"os"

	"github.com/urfave/cli/v2"
	"golang.org/x/sync/errgroup"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/certs"
	"github.com/gaggle/gaggle/internal/cluster/hub"
	"github.com/gaggle/gaggle/internal/cluster/link"
	"github.com/gaggle/gaggle/internal/cluster/remote"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/jobs"
	"github.com/gaggle/gaggle/sweep"
	"github.com/gaggle/gaggle/web"
)

// serviceFlags make a coordinator a shared service.
func serviceFlags() []cli.Flag {
	const category = "Shared service:"
	return []cli.Flag{
		&cli.StringFlag{Name: "http", EnvVars: variable("http"), Category: category, Usage: "serve the job queue and the dashboard on `ADDR`; a port alone means loopback, and any other address needs --token"},
		&cli.StringFlag{Name: "state", EnvVars: variable("state"), Category: category, Usage: "keep jobs, checkpoints, models and uploads in `DIR`"},
		&cli.StringFlag{Name: "nodes", EnvVars: variable("nodes"), Category: category, Usage: "run jobs on the nodes in `FILE`, following edits to it"},
		&cli.BoolFlag{Name: "local", EnvVars: variable("local"), Category: category, Usage: "train in this process too", DisableDefaultText: true},
		&cli.IntFlag{Name: "max-jobs", EnvVars: variable("max-jobs"), Category: category, Value: jobs.DefaultMaxRunning, Usage: "run at most `N` jobs at once"},
		&cli.IntFlag{Name: "max-queue", EnvVars: variable("max-queue"), Category: category, Value: jobs.DefaultMaxPending, Usage: "refuse a job when `N` are pending"},
		&cli.BoolFlag{Name: "insecure", EnvVars: variable("insecure"), Category: category, Usage: "take sites from other machines without TLS", DisableDefaultText: true},
		&cli.DurationFlag{Name: "site-timeout", EnvVars: variable("site-timeout"), Category: category, Value: hub.DefaultTimeout, Usage: "let a job wait for a site for at most `TIME`"},
		sizeFlag("max-upload-size", category, web.DefaultMaxUploadBytes, "refuse an upload above `SIZE`"),
	}
}

// checkServiceFlags finds misuse before any port or folder is opened.
func checkServiceFlags(c *cli.Context) error {
	if c.String("http") == "" {
		for _, flag := range serviceFlags()[1:] {
			// A variable may be meant for another process, but a typed flag is meant for this one.
			if name := flag.Names()[0]; c.IsSet(name) && os.Getenv(variable(name)[0]) == "" {
				return misuse(c, "--%s needs --http", name)
			}
		}
		if holdsOnlySiteFiles(c.String("tls")) {
			return misuse(c, "%s has the files for sites, which a coordinator takes only with --http", c.String("tls"))
		}
		return nil
	}
	switch _, err := httpAddress(c); {
	case err != nil:
		return err
	case c.String("state") == "":
		return misuse(c, "--http needs --state DIR, where the queue is kept")
	}
	return cmp.Or(
		aboveZero(c, "max-jobs", c.Int("max-jobs")),
		aboveZero(c, "site-timeout", c.Duration("site-timeout")),
		aboveZero(c, "max-queue", c.Int("max-queue")),
		aboveZero(c, "max-upload-size", sizeValue(c, "max-upload-size")),
	)
}

// holdsOnlySiteFiles reports whether the folder of --tls is for a coordinator's sites, and not for nodes.
func holdsOnlySiteFiles(dir string) bool {
	return dir != "" && certs.Holds(dir, certs.CoordinatorFile) && !certs.Holds(dir, certs.MemberFile)
}

// sharedSites is nil without --http.
func sharedSites(c *cli.Context, setup serverSetup) (sites *hub.Hub, err error) {
	if c.String("http") == "" {
		return nil, nil
	}
	config := hub.Config{
		Insecure: c.Bool("insecure"), Timeout: c.Duration("site-timeout"), TaskTimeout: c.Duration("task-timeout"),
		MaxWeights: setup.Wire.Limits.Weights, Log: setup.Wire.Log,
	}
	if dir := c.String("tls"); dir != "" && certs.Holds(dir, certs.CoordinatorFile) {
		if config.Insecure {
			return nil, misuse(c, "--insecure does not go with the files for sites in %s", dir)
		}
		if config.TLS, err = link.CoordinatorTLS(dir); err != nil {
			return nil, badSetting(err)
		}
	}
	return hub.New(config), nil
}

// httpAddress reads --http.
func httpAddress(c *cli.Context) (netip.AddrPort, error) {
	address, err := web.ParseAddress(c.String("http"))
	switch {
	case err != nil:
		return address, misuse(c, "--http: %v", err)
	case !address.Addr().IsLoopback() && c.String("token") == "":
		return address, misuse(c, "--http %s can be reached from other machines, so it needs --token", c.String("http"))
	}
	return address, nil
}

// serveShared serves Thrift and HTTP in front of one queue, until c.Context ends or either fails.
func serveShared(c *cli.Context, setup serverSetup, service coordinator.Service) error {
	running, ctx := errgroup.WithContext(c.Context)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cluster, log := service.Coordinator, setup.Wire.Log

	address, err := web.ParseAddress(c.String("http"))
	if err != nil {
		return err
	}
	setup.Wire.Sites = cluster.Sites().Take
	context.AfterFunc(ctx, cluster.Sites().Close)
	server, err := wire.Listen(setup.Wire)
	if err != nil {
		return err
	}
	defer server.Close()
	pages, err := web.Listen(web.Config{
		Address: address, Token: setup.Token, Allow: setup.Wire.Allow, MaxUploadBytes: sizeValue(c, "max-upload-size"),
		Coordinator: cluster, ThriftPort: server.Port(), Log: log,
		Remote: remote.Config{Dialer: wire.Dialer{TLS: setup.Wire.TLS, Limits: setup.Wire.Limits}, Order: setup.Order, Log: log},
	})
	if err != nil {
		return err
	}
	defer pages.Close()
	if path := c.String("nodes"); path != "" {
		// The operator named this file, so --root does not apply to it.
		if err := cluster.WithFiles(dataset.Reader{}).WatchNodes(ctx, path); err != nil {
			return badSetting(err)
		}
	}
	queue, err := jobs.Open(ctx, jobs.Config{
		Dir: c.String("state"), Coordinator: cluster, Files: setup.Files, Local: c.Bool("local"),
		MaxRunning: c.Int("max-jobs"), MaxPending: c.Int("max-queue"), Log: log,
		Runners:    map[string]jobs.Runner{sweep.Kind: sweep.RunQueued},
		IdleDetail: map[string]func(jobs.State, json.RawMessage) json.RawMessage{sweep.Kind: sweep.IdleDetail},
	})
	if err != nil {
		return err
	}

	service.Run, service.Joins = queue.Through(cluster.Train), true
	running.Go(func() error { return service.Serve(ctx, server) })
	running.Go(func() error { return pages.Serve(ctx, queue) })
	return errors.Join(running.Wait(), queue.Close())
}
