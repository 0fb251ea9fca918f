package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/gaggle/gaggle/coordinator"
)

func dataOnNodesFlag(category string, variables ...string) cli.Flag {
	return &cli.BoolFlag{
		Name: "data-on-nodes", EnvVars: variables, Category: category, DisableDefaultText: true,
		Usage: "have every node open its own copy of each shard, as Python nodes do; the files here only name them",
	}
}

// clusterReport is the part of train's --json that compares policies and loads.
type clusterReport struct {
	Policy *int         `json:"policy,omitempty"`
	Nodes  []nodeReport `json:"nodes,omitempty"`
}

type nodeReport struct {
	Address     string  `json:"address"`
	Kind        string  `json:"kind"`
	Tasks       int     `json:"tasks"`
	Refusals    int     `json:"refusals"`
	Failures    int     `json:"failures"`
	BusySeconds float64 `json:"busy_seconds"`
}

// reportCluster describes the nodes of a coordinator that has run one job. It is empty without --nodes.
func reportCluster(c *cli.Context, cluster *coordinator.Coordinator) (report clusterReport) {
	if !c.IsSet("nodes") {
		return report
	}
	report.Policy = new(c.Int("policy"))
	for _, n := range cluster.Nodes() {
		report.Nodes = append(report.Nodes, nodeReport{n.Address, n.Kind, n.Done, n.Refusals, n.Failures, n.BusySeconds})
	}
	return report
}

// showTime goes to standard error, so that standard output stays the result alone.
func showTime(c *cli.Context, seconds float64) {
	if c.IsSet("nodes") {
		_, _ = fmt.Fprintf(c.App.ErrWriter, "took %.2f s\n", seconds) // The result matters more than this line.
	}
}
