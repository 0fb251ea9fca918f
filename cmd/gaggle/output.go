package main

import (
	"encoding/json"
	"log/slog"

	"github.com/urfave/cli/v2"
)

func jsonFlag() cli.Flag {
	return &cli.BoolFlag{Name: "json", Usage: "print one JSON object and nothing else", DisableDefaultText: true}
}

func printJSON[T any](c *cli.Context, result T) error {
	encoder := json.NewEncoder(c.App.Writer)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

// serverLog is for long-running commands, whose lines are read later and need a time.
func serverLog(c *cli.Context) *slog.Logger {
	return slog.New(slog.NewTextHandler(c.App.ErrWriter, nil))
}
