package main

import (
	"cmp"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/gaggle/gaggle/internal/cluster/doctor"
)

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name:      "doctor",
		Usage:     "check that the nodes answer, and that they compute what this machine does",
		ArgsUsage: "NODES_FILE",
		Description: `Shows for each node whether it answers, its kind and version, its order of V and W,
its latency and its speed. With --data, each node trains every shard for one epoch,
reading it by path, and the result is compared with this machine's. That finds missing
files, other data under the same path, and other arithmetic. Exits 1 on any problem.

Examples:
   gaggle doctor compute_nodes.txt
   gaggle doctor compute_nodes.txt --data letters
   gaggle doctor compute_nodes.txt --data letters --node 127.0.0.1:9092 --json`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "data", Usage: "have each node train the shards in `DIR`, spelled as in a job"},
			oneNodeFlag(),
			nodeTLSFlag(),
			timeoutFlag("timeout", 10*time.Second, "for a node to answer"),
			timeoutFlag("task-timeout", time.Minute, "for a node to train one shard"),
			jsonFlag(),
		},
		Action: withArgs(1, 1, runDoctor),
	}
}

func runDoctor(c *cli.Context) error {
	if c.IsSet("data") && c.String("data") == "" {
		return misuse(c, "--data needs a folder")
	}
	nodes, config, err := nodesToVisit(c)
	if err != nil {
		return err
	}
	report, err := doctor.Check(c.Context, doctor.Config{
		Nodes:       nodes,
		Data:        c.String("data"),
		Remote:      config,
		Timeout:     c.Duration("timeout"),
		TaskTimeout: c.Duration("task-timeout"),
	})
	if err != nil {
		return err
	}
	if c.Bool("json") {
		err = printJSON(c, report)
	} else {
		err = report.WriteText(c.App.Writer)
	}
	return cmp.Or(err, report.Err())
}
