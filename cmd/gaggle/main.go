// Command gaggle trains models of tables on one machine or a cluster.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/gaggle/gaggle/internal/base/version"
)

const (
	exitFailure = 1
	exitMisuse  = 2
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for a clean stop; a second one then ends the process.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args, os.Stdin, os.Stdout, os.Stderr))
}

func commands() []*cli.Command {
	return []*cli.Command{
		trainCommand(),
		predictCommand(),
		evalCommand(),
		inspectCommand(),
		exportCommand(),
		serveCommand(),
		splitCommand(),
		sweepCommand(),
		computeCommand(),
		siteCommand(),
		coordinatorCommand(),
		jobsCommand(),
		doctorCommand(),
		nodesCommand(),
		certsCommand(),
	}
}

// run carries out one command line and returns the exit status.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	app := &cli.App{
		Name:    "gaggle",
		Usage:   "train a model of a table, on one machine or a cluster",
		Version: version.String(),
		Description: `Examples:
   gaggle train                                       the standard job, on the built-in letters
   gaggle train customers.csv --out model.npz         your own table
   gaggle predict model.npz new.csv > predictions.csv
   gaggle compute 9091 0                              in place of compute_node.py
   gaggle coordinator 9090 1                          in place of coordinator_node.py`,
		Commands:                  commands(),
		Action:                    needCommand,
		OnUsageError:              usageError,
		EnableBashCompletion:      true,
		DisableSliceFlagSeparator: true,
		Reader:                    stdin,
		Writer:                    stdout,
		ErrWriter:                 stderr,
		ExitErrHandler:            func(*cli.Context, error) {},
	}
	reportMisuse(app.Commands)

	args, err := flagsFirst(app.Commands, args)
	if err == nil {
		err = app.RunContext(ctx, args)
	}
	if err == nil {
		return 0
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	fmt.Fprintln(stderr, "gaggle:", err)
	if _, misused := errors.AsType[misuseError](err); misused {
		return exitMisuse
	}
	return exitFailure
}
