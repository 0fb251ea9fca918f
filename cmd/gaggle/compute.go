package main

import "github.com/urfave/cli/v2"

func computeCommand() *cli.Command {
	return &cli.Command{Name: "compute", Hidden: true}
}
