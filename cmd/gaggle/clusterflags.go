package main

import (
	"cmp"
	"fmt"
	"log/slog"

	"github.com/urfave/cli/v2"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/nodefile"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/ml"
)

// clusterFlags are for commands that coordinate their own jobs.
func clusterFlags() []cli.Flag {
	const category = "Where it runs"
	return append(listenFlags(),
		&cli.StringFlag{Name: "nodes", Usage: "train on the compute nodes listed in `FILE`", Category: category},
		&cli.IntFlag{Name: "policy", Value: 2, Usage: "1 gives a shard to any free node, 2 only to one that accepts it", Category: category},
		&cli.DurationFlag{Name: "task-timeout", Value: coordinator.DefaultTaskTimeout, Usage: "the longest that one task may take", Category: category},
		&cli.StringFlag{Name: "tls", Usage: "reach nodes marked tls, or take sites, with the certificates in `DIR`", Category: category},
		&cli.StringFlag{Name: "field-order", Usage: "`ORDER` of V and W in Python nodes' IDL, vw or wv", DefaultText: "found out", Category: category},
		&cli.IntFlag{Name: "threads", Usage: "threads for this process's arithmetic", DefaultText: "one a core", Category: category},
		&cli.IntFlag{Name: "max-weights", Value: wire.DefaultLimits().Weights, Usage: "the most weights that a model may have", Category: category},
		&cli.GenericFlag{Name: "max-shard-size", Value: new(byteSize(dataset.DefaultMaxFileBytes)), Usage: "refuse a data file above `SIZE`", Category: category},
	)
}

func clusterDialer(c *cli.Context) (dialer wire.Dialer, err error) {
	if givenEmpty(c, "tls", c.String("tls")) {
		return dialer, misuse(c, "--tls is empty")
	}
	dialer.Limits.Weights = c.Int("max-weights")
	// A delta comes back as one message, of 8 bytes a weight and a little more.
	dialer.Limits.MessageBytes = max(wire.DefaultLimits().MessageBytes, 16*int64(dialer.Limits.Weights))
	if dir := c.String("tls"); dir != "" && !c.IsSet("listen") {
		dialer.TLS, err = wire.LoadTLS(dir)
	}
	return dialer, err
}

// ownCoordinator starts the coordinator that clusterFlags describe. Without
// --nodes there are no nodes, and jobs are to run in this process or at sites.
func ownCoordinator(c *cli.Context, p params.Params, log *slog.Logger) (_ *coordinator.Coordinator, _ []nodefile.Entry, stop func(), _ error) {
	config, nodes, err := clusterConfig(c, log)
	if err != nil {
		return nil, nil, nil, err
	}
	onSites, err := checkListenFlags(c, p)
	stopSites := func() {}
	if err == nil && onSites {
		config.Sites, stopSites, err = listenForSites(c, log)
	}
	if err != nil {
		return nil, nil, nil, err
	}
	cluster := coordinator.New(config)
	return cluster, nodes, func() {
		cluster.Close()
		stopSites()
	}, nil
}

func clusterConfig(c *cli.Context, log *slog.Logger) (config coordinator.Config, _ []nodefile.Entry, _ error) {
	order, err := wire.ParseFieldOrder(c.String("field-order"))
	switch {
	case err != nil:
		return config, nil, misuse(c, "%v", err)
	case c.Int("threads") < 0:
		return config, nil, misuse(c, "--threads must not be negative")
	}
	if err := cmp.Or(
		aboveZero(c, "task-timeout", c.Duration("task-timeout")),
		aboveZero(c, "max-weights", c.Int("max-weights")),
		aboveZero(c, "max-shard-size", sizeValue(c, "max-shard-size")),
		ml.CheckKernel(),
	); err != nil {
		return config, nil, err
	}
	dialer, err := clusterDialer(c)
	if err != nil {
		return config, nil, err
	}
	var nodes []nodefile.Entry
	if c.IsSet("nodes") {
		if nodes, err = (dataset.Reader{}).Nodes(c.String("nodes")); err != nil {
			return config, nil, err
		}
		if len(nodes) == 0 {
			return config, nil, fmt.Errorf("the nodes file %s names no node; write one host,port a line", c.String("nodes"))
		}
	}
	return coordinator.Config{
		Policy: c.Int("policy"), TaskTimeout: c.Duration("task-timeout"), Workers: ml.NewWorkers(c.Int("threads")),
		Files: dataset.Reader{MaxFileBytes: sizeValue(c, "max-shard-size"), Stdin: ownFiles(c).Stdin}, Dialer: dialer, Order: order, Log: log,
		DataOnNodes: c.Bool("data-on-nodes"),
	}, nodes, nil
}

// openCheckpoints returns nil without --checkpoint. The caller calls release when its jobs have ended.
func openCheckpoints(c *cli.Context) (checkpoints *coordinator.Checkpoints, release func(), err error) {
	if givenEmpty(c, "checkpoint", c.String("checkpoint")) {
		return nil, nil, misuse(c, "--checkpoint is empty")
	} else if c.String("checkpoint") == "" {
		return nil, func() {}, nil
	}
	if checkpoints, err = coordinator.OpenCheckpoints(c.String("checkpoint")); err != nil {
		return nil, nil, err
	}
	return checkpoints, func() { _ = checkpoints.Close() }, nil
}
