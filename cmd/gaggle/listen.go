package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/gaggle/gaggle/internal/cluster/hub"
	"github.com/gaggle/gaggle/internal/cluster/link"
	"github.com/gaggle/gaggle/internal/cluster/link/sitecalls"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/front/console"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/urfave/cli/v2"
)

const sitesCategory = "Sites:"

// listenFlags are for commands that take sites themselves, for one job on site:NAME. They go with --tls.
func listenFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "listen", Category: sitesCategory, Usage: "take sites on `ADDR`; a port alone means loopback, or every address with --tls or --insecure"},
		&cli.BoolFlag{Name: "insecure", Category: sitesCategory, Usage: "take sites from other machines without TLS", DisableDefaultText: true},
		&cli.DurationFlag{Name: "site-timeout", Category: sitesCategory, Value: hub.DefaultTimeout, Usage: "wait for a site for at most `TIME`"},
	}
}

// onlySiteFlags are for commands that reach no nodes.
func onlySiteFlags() []cli.Flag {
	return append(listenFlags(),
		&cli.GenericFlag{Name: params.Sites.Name, Category: sitesCategory, Value: new(listFlag), Usage: params.Sites.Usage},
		&cli.StringFlag{Name: "tls", Category: sitesCategory, Usage: "demand certificates of the sites, with the files that 'gaggle certs --coordinator' wrote to `DIR`"},
	)
}

// namesSites reports whether an argument is site:NAME, and no file's name.
func namesSites(arg string) bool {
	_, absent := os.Stat(arg)
	return absent != nil && strings.HasPrefix(arg, params.SitePrefix)
}

// refuseSites is for the commands whose result has a line for each row.
func refuseSites(c *cli.Context) error {
	if slices.ContainsFunc(c.Args().Slice(), namesSites) {
		return misuse(c, "%s needs the rows themselves, and those of site:NAME stay at the sites; run it there, on the file", c.Command.Name)
	}
	return nil
}

// checkListenFlags reports whether the data is at sites, and refuses the flags that do not go with the answer.
func checkListenFlags(c *cli.Context, p params.Params) (onSites bool, err error) {
	if !p.OnSites() && namesSites(p.Data) {
		return false, blameFlag(c, params.ErrNeedsSites)
	}
	if !p.OnSites() {
		names := []string{"listen", "insecure", "site-timeout", params.Sites.Name}
		if c.Value("nodes") == nil { // A command that has this flag also has --tls for its nodes.
			names = append(names, "tls")
		}
		for _, name := range names {
			if c.IsSet(name) {
				return false, misuse(c, "--%s applies only when the data is site:NAME", name)
			}
		}
		return false, nil
	}
	for _, name := range []string{"nodes", "data-on-nodes", "coordinator"} {
		if c.IsSet(name) {
			return true, misuse(c, "--%s does not go with site:NAME, whose rows stay at the sites", name)
		}
	}
	switch _, err := p.For(param.Sites); {
	case err != nil:
		return true, blameFlag(c, err)
	case c.String("listen") == "":
		return true, misuse(c, "site:NAME needs --listen PORT, where the sites join")
	case givenEmpty(c, "tls", c.String("tls")):
		return true, misuse(c, "--tls is empty")
	case c.IsSet("tls") && c.Bool("insecure"):
		return true, misuse(c, "--insecure does not go with --tls")
	}
	return true, aboveZero(c, "site-timeout", c.Duration("site-timeout"))
}

// listenAddress reads --listen.
func listenAddress(c *cli.Context) (config wire.ServerConfig, err error) {
	given, guarded := c.String("listen"), c.IsSet("tls") || c.Bool("insecure")
	host, port, err := net.SplitHostPort(given)
	if err != nil {
		host, port = "", given
	}
	number, err := strconv.ParseUint(port, 10, 16)
	switch {
	case err != nil:
		return config, misuse(c, "--listen has %q, not PORT or HOST:PORT", given)
	case host == "" && !guarded:
		host = "127.0.0.1"
	case !guarded && !link.IsLoopback(host):
		return config, misuse(c, "--listen %s can be reached from other machines, so give --tls DIR, or else --insecure", given)
	}
	return wire.ServerConfig{Bind: host, Port: int(number)}, nil
}

// listenForSites opens the port of flags that have been checked. stop tells the sites that the job has ended.
func listenForSites(c *cli.Context, log *slog.Logger) (sites *hub.Hub, stop func(), err error) {
	address, err := listenAddress(c)
	if err != nil {
		return nil, nil, err
	}
	config := hub.Config{Insecure: c.Bool("insecure"), Timeout: c.Duration("site-timeout"), TaskTimeout: c.Duration("task-timeout"), MaxWeights: c.Int("max-weights"), Log: log}
	if c.IsSet("tls") {
		if config.TLS, err = link.CoordinatorTLS(c.String("tls")); err != nil {
			return nil, nil, err
		}
	}
	sites = hub.New(config)
	address.Sites = sites.Take
	server, err := wire.Listen(address)
	if err != nil {
		return nil, nil, err
	}
	where := fmt.Sprintf("listening for sites on %s", server.Addr())
	if !c.IsSet("tls") && !config.Insecure {
		where += "; sites on other machines need --tls, or else --insecure"
	}
	log.Info(where)
	ctx, cancel := context.WithCancel(context.WithoutCancel(c.Context))
	var serving sync.WaitGroup
	serving.Go(func() {
		// It fails only if its port is closed. The server answers take_site itself, and knows no other call.
		_ = server.Serve(ctx, func(wire.Peer) thrift.TProcessor { return sitecalls.NewSiteHostProcessor(lateSite{}) })
	})
	return sites, func() {
		sites.Close()
		cancel()
		serving.Wait()
	}, nil
}

// lateSite answers no offer, since the server takes each before it gets here.
type lateSite struct{}

func (lateSite) TakeSite(context.Context) error { return hub.ErrNoHub }

// withSiteJob runs the one job of a command that does not train.
func withSiteJob(c *cli.Context, p params.Params, run func(*hub.Job) error) error {
	p, err := p.For(param.Sites)
	if err != nil {
		return blameFlag(c, err)
	}
	log := console.New(c.App.ErrWriter).Log()
	sites, stop, err := listenForSites(c, log)
	if err != nil {
		return err
	}
	defer stop()
	job, err := sites.Start(c.Context, p, log)
	if err != nil {
		return err
	}
	return run(job)
}
