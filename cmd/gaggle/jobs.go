package main

import "github.com/urfave/cli/v2"

func jobsCommand() *cli.Command {
	return &cli.Command{Name: "jobs", Hidden: true}
}
