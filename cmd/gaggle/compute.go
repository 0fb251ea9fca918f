package main

import (
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/gaggle/gaggle/compute"
)

const joinCategory = "Joining a coordinator:"

func computeCommand() *cli.Command {
	return &cli.Command{
		Name:      "compute",
		Usage:     "run a compute node, in place of compute_node.py",
		ArgsUsage: "PORT LOAD_PROBABILITY",
		Description: `Trains the shards that a Python or Go coordinator hands out. The node refuses an offer with
LOAD_PROBABILITY, from 0 to 1, and a task that is sent anyway waits for --load-delay first.
On SIGINT or SIGTERM it finishes its tasks and exits.

Examples:
   gaggle compute 9091 0
   gaggle compute 9091 0.2 --allow 10.0.0.0/24 --root /data
   gaggle compute 9091 0 --tls tls --join head:9090`,
		Flags: append(serverFlags(),
			&cli.DurationFlag{Name: "load-delay", EnvVars: variable("load-delay"), Value: 3 * time.Second, Usage: "wait for `TIME` before a task that follows a refusal"},
			sizeFlag("cache-size", limitsCategory, 1<<30, "keep up to `SIZE` of parsed shards and blocks"),
			&cli.StringFlag{Name: "join", EnvVars: variable("join"), Category: joinCategory, Usage: "offer this node to the coordinator whose Thrift port is `HOST:PORT`"},
			&cli.StringFlag{Name: "advertise", EnvVars: variable("advertise"), Category: joinCategory, Usage: "have the coordinator call this node at `HOST`", DefaultText: "the address it sees"},
			&cli.StringFlag{Name: "id", EnvVars: variable("id"), Category: joinCategory, Usage: "join under `NAME`", DefaultText: "host name and port"},
		),
		Action: withArgs(2, 2, asServer(runCompute)),
	}
}

func runCompute(c *cli.Context) error {
	load, err := strconv.ParseFloat(c.Args().Get(1), 64)
	if isProbability := 0 <= load && load <= 1; err != nil || !isProbability {
		return misuse(c, "the load probability is %q, not a number from 0 to 1", c.Args().Get(1))
	}
	if c.Duration("load-delay") < 0 {
		return misuse(c, "--load-delay cannot be negative")
	}
	join, err := joinSettings(c)
	if err != nil {
		return err
	}
	setup, err := serverSettings(c, c.Args().First())
	if err != nil {
		return err
	}
	node, err := compute.Listen(compute.Config{
		Wire:       setup.Wire,
		Files:      setup.Files,
		Workers:    setup.Workers,
		Order:      setup.Order,
		Token:      setup.Token,
		Load:       load,
		LoadDelay:  c.Duration("load-delay"),
		CacheBytes: sizeValue(c, "cache-size"),
		Join:       join,
	})
	if err != nil {
		return err
	}
	return node.Serve(c.Context)
}

func joinSettings(c *cli.Context) (compute.Join, error) {
	join := compute.Join{Coordinator: c.String("join"), Host: strings.Trim(c.String("advertise"), "[]"), ID: c.String("id")}
	if join.Coordinator == "" {
		return join, nil
	}
	if _, err := checkJoin(c); err != nil {
		return join, err
	}
	if _, _, err := net.SplitHostPort(c.String("advertise")); err == nil {
		return join, misuse(c, "--advertise takes a host without a port")
	}
	return join, nil
}

// checkJoin reads --join.
func checkJoin(c *cli.Context) (host string, err error) {
	host, port, err := net.SplitHostPort(c.String("join"))
	if number, notNumber := strconv.ParseUint(port, 10, 16); err != nil || notNumber != nil || number == 0 {
		return "", misuse(c, "--join has %q, not HOST:PORT", c.String("join"))
	}
	return host, nil
}
