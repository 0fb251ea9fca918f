package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/internal/cluster/wire"
)

func coordinatorCommand() *cli.Command {
	return &cli.Command{
		Name:      "coordinator",
		Usage:     "run a coordinator, in place of coordinator_node.py",
		ArgsUsage: "PORT POLICY",
		Description: `Runs the jobs of Python or Go clients on the nodes that they name. POLICY 1 (random) gives a
shard to any free node; any other number (load-balancing) only to a node that accepts it.

Examples:
   gaggle coordinator 9090 1
   gaggle coordinator 9090 2 --checkpoint saved --out models
   gaggle coordinator 9090 2 --http :8080 --state state --nodes compute_nodes.txt`,
		Flags: slices.Concat(serverFlags(), serviceFlags(), []cli.Flag{
			&cli.StringFlag{Name: "checkpoint", EnvVars: variable("checkpoint"), Usage: "save jobs' progress in `DIR`, so that a repeated call goes on from there"},
			&cli.StringFlag{Name: "out", EnvVars: variable("out"), Usage: "save the model of every Thrift client's job in `DIR`"},
			dataOnNodesFlag("", variable("data-on-nodes")...),
			&cli.DurationFlag{Name: "task-timeout", EnvVars: variable("task-timeout"), Category: limitsCategory, Value: coordinator.DefaultTaskTimeout, Usage: "give one task at most `TIME`"},
			&cli.BoolFlag{Name: "tls-only", EnvVars: variable("tls-only"), Category: accessCategory, Usage: "with --tls, refuse callers that have no certificate, Python clients among them", DisableDefaultText: true},
		}),
		Action: withArgs(2, 2, asServer(runCoordinator)),
	}
}

func runCoordinator(c *cli.Context) error {
	policy, err := strconv.Atoi(c.Args().Get(1))
	switch {
	case err != nil:
		return misuse(c, "the policy is %q, not 1 (random) or 2 (load-balancing)", c.Args().Get(1))
	case c.Duration("task-timeout") <= 0:
		return misuse(c, "--task-timeout must be above 0")
	case c.Bool("tls-only") && c.String("tls") == "":
		return misuse(c, "--tls-only needs --tls")
	case c.Bool("data-on-nodes") && c.Bool("local"):
		return misuse(c, "--local has no rows to train on with --data-on-nodes; leave out one or the other")
	}
	if err := checkServiceFlags(c); err != nil {
		return err
	}
	setup, err := serverSettings(c, c.Args().First())
	if err != nil {
		return err
	}
	if c.Bool("tls-only") && setup.Wire.TLS == nil {
		return misuse(c, "--tls-only needs a node's files in %s, beside those for sites; 'gaggle certs DIR' makes them", c.String("tls"))
	}
	sites, err := sharedSites(c, setup)
	if err != nil {
		return err
	}
	setup.Wire.AlsoPlain = !c.Bool("tls-only")

	checkpoints, release, err := openCheckpoints(c)
	if err != nil {
		return err
	}
	defer release()
	if dir := c.String("out"); dir != "" {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return fmt.Errorf("making the folder for models: %w", err)
		}
	}

	cluster := coordinator.New(coordinator.Config{
		Policy: policy, TaskTimeout: c.Duration("task-timeout"), Workers: setup.Workers, Files: setup.Files, DataOnNodes: c.Bool("data-on-nodes"),
		Dialer: wire.Dialer{TLS: setup.Wire.TLS, Limits: setup.Wire.Limits}, Sites: sites, Order: setup.Order, Log: setup.Wire.Log,
	})
	defer cluster.Close()
	service := coordinator.Service{Coordinator: cluster, Checkpoints: checkpoints, Models: c.String("out"), Token: setup.Token}
	if c.String("http") != "" {
		return serveShared(c, setup, service)
	}

	server, err := wire.Listen(setup.Wire)
	if err != nil {
		return err
	}
	return service.Serve(c.Context, server)
}
