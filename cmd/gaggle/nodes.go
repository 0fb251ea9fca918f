package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/fleet"
)

func nodesCommand() *cli.Command {
	return &cli.Command{
		Name:  "nodes",
		Usage: "read and edit a nodes file, and wait for, ping or shut down its nodes",
		Description: `A nodes file has one host,port[,load[,go|python[,tls]]] a line.

Examples:
   gaggle nodes list compute_nodes.txt
   gaggle nodes wait compute_nodes.txt
   gaggle nodes shutdown compute_nodes.txt`,
		Subcommands: []*cli.Command{nodesListCommand(), nodesSetCommand(), nodesWaitCommand(), nodesPingCommand(), nodesShutdownCommand()},
	}
}

func nodesListCommand() *cli.Command {
	return &cli.Command{
		Name:      "list",
		Usage:     "print the nodes in a form for scripts",
		ArgsUsage: "FILE",
		Description: `Prints a line for each node, with tabs between host, port, load, go|python, tls|plain
and local|remote. A host is local if it is a name or an address of this machine.
A column that is not understood is an error here.

Examples:
   gaggle nodes list compute_nodes.txt
   gaggle nodes list compute_nodes.txt --json`,
		Flags: []cli.Flag{jsonFlag()},
		Action: withArgs(1, 1, func(c *cli.Context) error {
			nodes, err := dataset.Reader{}.StrictNodes(c.Args().First())
			if err != nil {
				return err
			}
			entries := fleet.List(c.Context, nodes)
			if err := c.Err(); err != nil {
				return err
			}
			if c.Bool("json") {
				return printJSON(c, map[string][]fleet.Entry{"nodes": entries})
			}
			for _, e := range entries {
				link, place := "plain", "remote"
				if e.TLS {
					link = "tls"
				}
				if e.Local {
					place = "local"
				}
				if err := printFields(c, e.Host, strconv.Itoa(e.Port), strconv.FormatFloat(e.Load, 'f', -1, 64), e.Kind, link, place); err != nil {
					return err
				}
			}
			return nil
		}),
	}
}

func nodesSetCommand() *cli.Command {
	return &cli.Command{
		Name:      "set",
		Usage:     "record whether a node is Go or Python",
		ArgsUsage: "FILE HOST:PORT go|python",
		Description: `Rewrites that node's lines and keeps the rest of the file. It starts and stops nothing.

Example:
   gaggle nodes set compute_nodes.txt 127.0.0.1:9092 go`,
		Action: withArgs(3, 3, func(c *cli.Context) error {
			path, kind := c.Args().Get(0), c.Args().Get(2)
			if kind != "go" && kind != "python" {
				return misuse(c, "the kind is %q, not go or python", kind)
			}
			node, err := listedNode(c, path, c.Args().Get(1))
			if err != nil {
				return err
			}
			return dataset.Reader{}.SetNodeKind(path, node.Address(), kind == "python")
		}),
	}
}

func nodesWaitCommand() *cli.Command {
	return &cli.Command{
		Name:      "wait",
		Usage:     "wait until every node answers",
		ArgsUsage: "FILE",
		Description: `Prints nothing if all answer in time. Otherwise it exits 1 and prints a line for each
that did not, with tabs between HOST:PORT, down|busy and the cause. A node is busy if it
accepts a connection but does not answer, as a Python node with another caller does.

Examples:
   gaggle nodes wait compute_nodes.txt
   gaggle nodes wait compute_nodes.txt --node 127.0.0.1:9092 --timeout 5s`,
		Flags: []cli.Flag{oneNodeFlag(), nodeTLSFlag(), timeoutFlag("timeout", 30*time.Second, "for the nodes to answer")},
		Action: withArgs(1, 1, func(c *cli.Context) error {
			nodes, config, err := nodesToVisit(c)
			if err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(c.Context, c.Duration("timeout"))
			defer cancel()
			silent := slices.DeleteFunc(fleet.Wait(ctx, nodes, config), func(o fleet.Outcome) bool { return o.State == fleet.Up })
			if err := c.Err(); err != nil || len(silent) == 0 {
				return err
			}
			if err := printOutcomes(c, silent); err != nil {
				return err
			}
			return fmt.Errorf("%d of %d nodes did not answer within %v, first %s", len(silent), len(nodes), c.Duration("timeout"), silent[0].Address)
		}),
	}
}

func nodesPingCommand() *cli.Command {
	return &cli.Command{
		Name:      "ping",
		Usage:     "ask once whether a compute node or a coordinator answers",
		ArgsUsage: "HOST:PORT",
		Description: `Prints go or python and exits 0, or prints down or busy and exits 1.

Examples:
   gaggle nodes ping 127.0.0.1:9091
   gaggle nodes ping 127.0.0.1:9090 --coordinator`,
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "coordinator", Usage: "expect a coordinator, not a compute node", DisableDefaultText: true},
			// No variable sets it: with no nodes file to say so, the flag itself turns TLS on.
			&cli.StringFlag{Name: "tls", Usage: "connect over TLS, with the files in `DIR` from 'gaggle certs'"},
			timeoutFlag("timeout", 5*time.Second, "for the answer"),
			jsonFlag(),
		},
		Action: withArgs(1, 1, runNodesPing),
	}
}

func runNodesPing(c *cli.Context) error {
	node, err := fleet.ParseAddress(c.Args().First())
	if err != nil {
		return misuse(c, "%v", err)
	}
	node.TLS = c.IsSet("tls")
	config, err := remoteConfig(c)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(c.Context, c.Duration("timeout"))
	defer cancel()
	outcome := fleet.Ping(ctx, node, config, c.Bool("coordinator"))
	switch {
	case c.Err() != nil:
		return c.Err()
	case c.Bool("json"):
		err = printJSON(c, outcome)
	case outcome.State == fleet.Up:
		err = printFields(c, outcome.Kind)
	default:
		err = printFields(c, string(outcome.State))
	}
	if err != nil || outcome.State == fleet.Up {
		return err
	}
	return errors.New(outcome.Address + ": " + fleet.OneLine(outcome.Cause))
}

func nodesShutdownCommand() *cli.Command {
	return &cli.Command{
		Name:      "shutdown",
		Usage:     "have all Go nodes finish their tasks and exit",
		ArgsUsage: "FILE | --server URL",
		Description: `Prints a line for each node, with tabs between HOST:PORT, stopped|skipped|failed and the
cause. Python nodes, and nodes that are not running, are skipped. Exits 1 if any failed.
A node obeys a caller on its own machine, with its token, or over mutual TLS.

Examples:
   gaggle nodes shutdown compute_nodes.txt
   GAGGLE_TOKEN=secret gaggle nodes shutdown --server http://127.0.0.1:8080`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "server", Usage: "have the coordinator at `URL` shut down the nodes that it knows"},
			&cli.StringFlag{Name: "token", EnvVars: []string{"GAGGLE_TOKEN"}, Usage: "the nodes' `SECRET`, or with --server the coordinator's"},
			oneNodeFlag(),
			nodeTLSFlag(),
			timeoutFlag("timeout", 30*time.Second, "for the nodes to agree"),
			jsonFlag(),
		},
		Action: func(c *cli.Context) error {
			report, err := shutDownNodes(c)
			if err != nil {
				return err
			}
			if c.Bool("json") {
				err = printJSON(c, report)
			} else {
				err = printOutcomes(c, report.Nodes)
			}
			return cmp.Or(err, report.Err())
		},
	}
}

func shutDownNodes(c *cli.Context) (report fleet.ShutdownReport, err error) {
	ctx, cancel := context.WithTimeout(c.Context, c.Duration("timeout"))
	defer cancel()
	if c.IsSet("server") {
		if c.NArg() > 0 || c.IsSet("node") {
			return report, misuse(c, "--server shuts down all of a coordinator's nodes, and takes no FILE or --node")
		}
		server, err := fleet.ParseServer(c.String("server"))
		if err != nil {
			return report, misuse(c, "%v", err)
		}
		return fleet.ShutDownVia(ctx, server, c.String("token"))
	}
	if err := needArgs(c, 1, 1); err != nil {
		return report, err
	}
	nodes, config, err := nodesToVisit(c)
	if err != nil {
		return report, err
	}
	return fleet.ShutDown(ctx, nodes, config, c.String("token")), nil
}

func printOutcomes(c *cli.Context, outcomes []fleet.Outcome) error {
	for _, o := range outcomes {
		if err := printFields(c, o.Address, string(o.State), o.Cause); err != nil {
			return err
		}
	}
	return nil
}

// printFields prints one line of tab-separated fields, without empty ones at its end.
func printFields(c *cli.Context, fields ...string) error {
	for i, field := range fields {
		fields[i] = fleet.OneLine(field)
	}
	_, err := fmt.Fprintln(c.App.Writer, strings.TrimRight(strings.Join(fields, "\t"), "\t"))
	return err
}
