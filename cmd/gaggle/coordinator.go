package main

import "github.com/urfave/cli/v2"

func coordinatorCommand() *cli.Command {
	return &cli.Command{Name: "coordinator", Hidden: true}
}
