package main

import (
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/fleet"
	"github.com/gaggle/gaggle/internal/cluster/nodefile"
	"github.com/gaggle/gaggle/internal/cluster/remote"
	"github.com/gaggle/gaggle/internal/cluster/wire"
)

// The flags that `doctor` and `nodes` share.

func oneNodeFlag() cli.Flag {
	return &cli.StringFlag{Name: "node", Usage: "only the file's node `HOST:PORT`"}
}

func nodeTLSFlag() cli.Flag {
	return &cli.StringFlag{Name: "tls", EnvVars: []string{"GAGGLE_TLS"}, Usage: "reach the nodes marked tls with the files in `DIR`, from 'gaggle certs'"}
}

func timeoutFlag(name string, value time.Duration, what string) cli.Flag {
	return &cli.DurationFlag{
		Name: name, Value: value, Usage: "wait at most `DURATION` " + what,
		Action: func(c *cli.Context, d time.Duration) error {
			if d <= 0 {
				return misuse(c, "--%s must be above zero, such as 30s", name)
			}
			return nil
		},
	}
}

// nodesToVisit reads the nodes file in the first argument, --node and --tls.
func nodesToVisit(c *cli.Context) ([]nodefile.Entry, remote.Config, error) {
	path := c.Args().First()
	var nodes []nodefile.Entry
	var err error
	if c.IsSet("node") {
		nodes = make([]nodefile.Entry, 1)
		nodes[0], err = listedNode(c, path, c.String("node"))
	} else {
		nodes, err = dataset.Reader{}.Nodes(path)
	}
	if err != nil {
		return nil, remote.Config{}, err
	}
	if len(nodes) == 0 {
		return nil, remote.Config{}, fmt.Errorf("%s lists no nodes; give each a line such as 127.0.0.1,9091", path)
	}
	config, err := remoteConfig(c)
	return nodes, config, err
}

func listedNode(c *cli.Context, path, address string) (nodefile.Entry, error) {
	wanted, err := fleet.ParseAddress(address)
	if err != nil {
		return wanted, misuse(c, "%v", err)
	}
	nodes, err := dataset.Reader{}.Nodes(path)
	if err != nil {
		return wanted, err
	}
	node, found := fleet.Find(nodes, wanted)
	if !found {
		return wanted, fmt.Errorf("%s does not list %s; spell the host as the file does", path, address)
	}
	return node, nil
}

func remoteConfig(c *cli.Context) (config remote.Config, err error) {
	if dir := c.String("tls"); dir != "" {
		config.Dialer.TLS, err = wire.LoadTLS(dir)
	}
	return config, err
}
