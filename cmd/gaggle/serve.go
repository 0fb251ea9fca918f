package main

import (
	"cmp"
	"log/slog"

	"github.com/urfave/cli/v2"

	"github.com/gaggle/gaggle/internal/front/httpserver"
	"github.com/gaggle/gaggle/internal/front/serving"
	"github.com/gaggle/gaggle/ml"
)

func serveCommand() *cli.Command {
	return &cli.Command{
		Name:      "serve",
		Usage:     "answer requests for a model's predictions over HTTP",
		ArgsUsage: "MODEL",
		Description: `POST /predict takes rows as JSON, or a table, and GET /model lists the columns. A file that
replaces MODEL is taken up without a restart.

Examples:
   gaggle serve model.npz --http 8080
   curl localhost:8080/predict -d '{"rows": [{"age": 41, "plan": "basic"}]}'
   curl 'localhost:8080/predict?keep=id' --data-binary @new.csv`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "http", EnvVars: variable("http"), Value: "8080", Usage: "listen on `ADDR`; a port alone means loopback, and any other address needs --token"},
			&cli.StringFlag{Name: "token", EnvVars: variable("token"), Usage: "ask callers for this `SECRET`; set the variable instead to keep it out of ps", DefaultText: "none"},
			&cli.StringSliceFlag{Name: "allow", EnvVars: variable("allow"), Usage: "take callers only from `CIDR`; repeat it or use commas"},
			sizeFlag("max-upload-size", "", httpserver.DefaultMaxUploadBytes, "refuse a request above `SIZE`"),
		},
		Action: withArgs(1, 1, asServer(serve)),
	}
}

func serve(c *cli.Context) error {
	config := httpserver.Config{
		Token: c.String("token"), MaxUploadBytes: sizeValue(c, "max-upload-size"), Log: slog.New(slog.NewTextHandler(c.App.ErrWriter, nil)),
	}
	if guard := emptyGuard(c); guard != "" {
		return misuse(c, "--%s is empty", guard)
	}
	var err error
	if config.Allow, err = parseNetworks(c.StringSlice("allow")); err != nil {
		return misuse(c, "%v", err)
	}
	config.Address, err = httpAddress(c)
	if err := cmp.Or(err, aboveZero(c, "max-upload-size", config.MaxUploadBytes), badSetting(ml.CheckKernel())); err != nil {
		return err
	}

	file, err := serving.OpenModelFile(c.Args().First(), config.Log)
	if err != nil {
		return err
	}
	port, err := httpserver.Listen(config)
	if err != nil {
		return err
	}
	return serving.Serve(c.Context, port, file)
}
