package main

import (
	"cmp"
	"crypto/tls"
	"log/slog"
	"os"
	"strings"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/base/confine"
	"github.com/gaggle/gaggle/internal/cluster/link"
	"github.com/gaggle/gaggle/internal/cluster/site"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/ml"
	"github.com/urfave/cli/v2"
)

func siteCommand() *cli.Command {
	const disclosure = "What leaves the site:"
	return &cli.Command{
		Name:      "site",
		Usage:     "let a coordinator train on tables whose rows stay on this machine",
		ArgsUsage: "NAME=FILE...",
		Description: `Offers each table under its NAME, which jobs give as site:NAME. The site opens no port: it dials the
coordinator, and dials again after any loss. It answers with counts and sums, and logs each job.
That keeps rows from travelling, but it is not differential privacy: join only a coordinator that you trust.
A FILE without a NAME continues the table before it.

Examples:
   gaggle site patients=/srv/patients.csv --join head:9090 --tls tls --withhold name,phone
   gaggle site patients=patients.csv --join 127.0.0.1:9090 --id cleveland`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "join", EnvVars: variable("join"), Usage: "dial the coordinator whose Thrift port is `HOST:PORT`"},
			&cli.StringFlag{Name: "id", EnvVars: variable("id"), Usage: "join under `NAME`", DefaultText: "the certificate's, or else the host name"},
			&cli.StringFlag{Name: "sheet", EnvVars: variable("sheet"), Usage: params.Sheet.Usage},
			&cli.StringFlag{Name: "encoding", EnvVars: variable("encoding"), Usage: "the `NAME` of the text files' encoding, such as windows-1250", DefaultText: "the job's"},
			&cli.IntFlag{Name: "threads", EnvVars: variable("threads"), Usage: "train on at most `N` threads", DefaultText: "one for each core"},
			&cli.GenericFlag{Name: "withhold", EnvVars: variable("withhold"), Category: disclosure, Value: new(listFlag), Usage: "keep back the columns `A,B`, by name or by position from 1"},
			&cli.IntFlag{Name: "min-count", EnvVars: variable("min-count"), Category: disclosure, Value: site.DefaultMinCount, Usage: "name a category or a label only if it has `N` rows here"},
			&cli.StringFlag{Name: "tls", EnvVars: variable("tls"), Category: accessCategory, Usage: "use mutual TLS with the files that 'gaggle certs --site' wrote to `DIR`"},
			&cli.BoolFlag{Name: "insecure", EnvVars: variable("insecure"), Category: accessCategory, Usage: "dial another machine without TLS", DisableDefaultText: true},
			sizeFlag("max-shard-size", limitsCategory, dataset.DefaultMaxFileBytes, "refuse a data file above `SIZE`"),
			&cli.IntFlag{Name: "max-weights", EnvVars: variable("max-weights"), Category: limitsCategory, Value: wire.DefaultLimits().Weights, Usage: "refuse a model of more than `N` weights"},
		},
		Action: runSite,
	}
}

func runSite(c *cli.Context) error {
	config := site.Config{
		Coordinator: c.String("join"), Withhold: table.ParseList(c.String("withhold")), MinCount: c.Int("min-count"),
		Sheet: c.String("sheet"), Encoding: c.String("encoding"), Files: confine.Files{MaxFileBytes: sizeValue(c, "max-shard-size")},
		MaxWeights: c.Int("max-weights"), Workers: ml.NewWorkers(c.Int("threads")), Log: slog.New(slog.NewTextHandler(c.App.ErrWriter, nil)),
	}
	var err error
	if config.Tables, err = siteTables(c); err != nil {
		return err
	}
	if err := checkSiteFlags(c); err != nil {
		return err
	}
	if config.TLS, config.ID, err = siteIdentity(c); err != nil {
		return err
	}
	s, err := site.New(c.Context, config)
	if err != nil {
		return badSetting(err)
	}
	s.Serve(c.Context)
	return nil
}

func siteTables(c *cli.Context) (map[string][]string, error) {
	if err := needArgs(c, 1, max(1, c.NArg())); err != nil {
		return nil, err
	}
	tables, name := map[string][]string{}, ""
	for _, arg := range c.Args().Slice() {
		// A path may have a = of its own, as in year=2024/part.csv.
		path := arg
		if _, absent := os.Stat(arg); strings.Contains(arg, "=") && (name == "" || absent != nil) {
			name, path, _ = strings.Cut(arg, "=")
			if err := params.CheckName(name); err != nil {
				return nil, misuse(c, "a table's name %v", err)
			}
		}
		if name == "" || path == "" {
			return nil, misuse(c, "%q is not NAME=FILE, such as patients=/srv/patients.csv", arg)
		}
		tables[name] = append(tables[name], path)
	}
	return tables, nil
}

func checkSiteFlags(c *cli.Context) error {
	host, err := checkJoin(c)
	switch {
	case c.String("join") == "":
		return misuse(c, "a site needs --join HOST:PORT, the coordinator to dial")
	case err != nil:
		return err
	case c.Int("threads") < 0:
		return misuse(c, "--threads cannot be negative")
	case givenEmpty(c, "tls", c.String("tls")):
		return misuse(c, "--tls is empty")
	case givenEmpty(c, "withhold", strings.Trim(c.String("withhold"), ", ")):
		return misuse(c, "--withhold is empty")
	case c.String("tls") != "" && c.Bool("insecure"):
		return misuse(c, "--insecure does not go with --tls")
	case c.String("tls") == "" && !c.Bool("insecure") && !link.IsLoopback(host):
		return misuse(c, "%s may be another machine, so give --tls DIR, or else --insecure", host)
	}
	if _, err := text.EncodingName(c.String("encoding")); err != nil && c.String("encoding") != "" {
		return misuse(c, "--encoding %s", err)
	}
	return cmp.Or(
		aboveZero(c, "min-count", c.Int("min-count")),
		aboveZero(c, "max-weights", c.Int("max-weights")),
		aboveZero(c, "max-shard-size", sizeValue(c, "max-shard-size")),
		badSetting(ml.CheckKernel()),
	)
}

func siteIdentity(c *cli.Context) (config *tls.Config, id string, err error) {
	id = c.String("id")
	if dir := c.String("tls"); dir != "" {
		var certified string
		if config, certified, err = link.SiteTLS(dir); err != nil {
			return nil, "", badSetting(err)
		}
		if id = cmp.Or(id, certified); id != certified {
			return nil, "", misuse(c, "--id is %q, and the certificate in %s is for %q", id, dir, certified)
		}
	}
	if id == "" {
		id, _ = os.Hostname() // Without one, the check asks for the flag.
	}
	if err := params.CheckName(id); err != nil {
		return nil, "", misuse(c, "--id %v", err)
	}
	return config, id, nil
}
