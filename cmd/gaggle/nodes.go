package main

import "github.com/urfave/cli/v2"

func nodesCommand() *cli.Command {
	return &cli.Command{Name: "nodes", Hidden: true}
}
