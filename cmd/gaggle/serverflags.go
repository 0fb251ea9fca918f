package main

import (
	"cmp"
	"fmt"
	"log/slog"
	"math"
	"net/netip"
	"os"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/ml"
)

const (
	accessCategory = "Access:"
	limitsCategory = "Limits:"
)

// variable names the environment variable that stands in for a server's flag.
func variable(flag string) []string {
	return []string{"GAGGLE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))}
}

// serverFlags are the flags that `compute` and `coordinator` share.
func serverFlags() []cli.Flag {
	limits := wire.DefaultLimits()
	return []cli.Flag{
		&cli.IntFlag{Name: "threads", EnvVars: variable("threads"), Usage: "train on at most `N` threads", DefaultText: "one for each core"},
		&cli.StringFlag{Name: "field-order", EnvVars: variable("field-order"), Usage: "the `ORDER` of V and W in the Python nodes' IDL, vw or wv", DefaultText: "found out"},
		&cli.BoolFlag{Name: "verbose", EnvVars: variable("verbose"), Usage: "log more, such as a line for each task", DisableDefaultText: true},

		&cli.StringFlag{Name: "bind", EnvVars: variable("bind"), Category: accessCategory, Usage: "listen on `ADDRESS` only", DefaultText: "all, IPv4 and IPv6"},
		&cli.StringSliceFlag{Name: "allow", EnvVars: variable("allow"), Category: accessCategory, Usage: "take callers only from `CIDR`; repeat it or use commas"},
		&cli.StringFlag{Name: "root", EnvVars: variable("root"), Category: accessCategory, Usage: "read no file for a caller outside `DIR`"},
		&cli.StringFlag{Name: "tls", EnvVars: variable("tls"), Category: accessCategory, Usage: "use mutual TLS with the files that 'gaggle certs' wrote to `DIR`"},
		&cli.StringFlag{Name: "token", EnvVars: variable("token"), Category: accessCategory, Usage: "the cluster's `SECRET`; set the variable instead to keep it out of ps", DefaultText: "none"},

		sizeFlag("max-message-size", limitsCategory, limits.MessageBytes, "refuse a call or reply above `SIZE`"),
		sizeFlag("buffer-size", limitsCategory, limits.BufferBytes, "let all connections share `SIZE` for messages on their way"),
		sizeFlag("max-shard-size", limitsCategory, dataset.DefaultMaxFileBytes, "refuse a data file or block above `SIZE`"),
		&cli.IntFlag{Name: "max-weights", EnvVars: variable("max-weights"), Category: limitsCategory, Value: limits.Weights, Usage: "refuse a model of more than `N` weights"},
		&cli.IntFlag{Name: "max-connections", EnvVars: variable("max-connections"), Category: limitsCategory, Value: limits.Connections, Usage: "close idle connections beyond `N`"},
		&cli.DurationFlag{Name: "message-timeout", EnvVars: variable("message-timeout"), Category: limitsCategory, Value: limits.MessageTimeout, Usage: "drop a peer that stalls in the middle of a message for `TIME`"},
	}
}

// serverSetup is what serverFlags and a port say. Wire.Log is the server's log.
type serverSetup struct {
	Wire    wire.ServerConfig
	Files   dataset.Reader
	Workers *ml.Workers
	Order   wire.FieldOrder
	Token   string
}

func serverSettings(c *cli.Context, port string) (serverSetup, error) {
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil {
		return serverSetup{}, misuse(c, "the port is %q, not a number from 0 to 65535", port)
	}
	if c.Int("threads") < 0 {
		return serverSetup{}, misuse(c, "--threads cannot be negative")
	}
	if guard := emptyGuard(c); guard != "" {
		return serverSetup{}, misuse(c, "--%s is empty", guard)
	}
	// A server's lines are read later, so they have a time.
	level := slog.LevelInfo
	if c.Bool("verbose") {
		level = slog.LevelDebug
	}
	log := slog.New(slog.NewTextHandler(c.App.ErrWriter, &slog.HandlerOptions{Level: level}))
	setup := serverSetup{
		Wire:    wire.ServerConfig{Bind: strings.Trim(c.String("bind"), "[]"), Port: int(number), Log: log},
		Files:   dataset.Reader{MaxFileBytes: sizeValue(c, "max-shard-size")},
		Workers: ml.NewWorkers(c.Int("threads")),
		Token:   c.String("token"),
	}
	if setup.Order, err = wire.ParseFieldOrder(c.String("field-order")); err != nil {
		return serverSetup{}, misuse(c, "%v", err)
	}
	if setup.Wire.Allow, err = parseNetworks(c.StringSlice("allow")); err != nil {
		return serverSetup{}, misuse(c, "%v", err)
	}
	if setup.Wire.Limits, err = serverLimits(c); err != nil {
		return serverSetup{}, err
	}
	if dir := c.String("tls"); dir != "" && (c.String("http") == "" || !holdsOnlySiteFiles(dir)) {
		if setup.Wire.TLS, err = wire.LoadTLS(dir); err != nil {
			return serverSetup{}, badSetting(err)
		}
	}
	if dir := c.String("root"); dir != "" {
		// It stays open for the life of the process.
		if setup.Files.Root, err = os.OpenRoot(dir); err != nil {
			return serverSetup{}, badSetting(fmt.Errorf("cannot use --root: %w", err))
		}
	}
	return setup, badSetting(ml.CheckKernel())
}

// emptyGuard finds a flag such as --root "$UNSET", which would switch a guard off unnoticed.
func emptyGuard(c *cli.Context) string {
	for guard, value := range map[string]string{
		"bind": c.String("bind"), "root": c.String("root"), "tls": c.String("tls"),
		"allow": strings.Trim(strings.Join(c.StringSlice("allow"), ""), ", "),
	} {
		if givenEmpty(c, guard, value) {
			return guard
		}
	}
	return ""
}

// givenEmpty reports whether a flag was given without a value. An empty GAGGLE_
// variable means that the flag is not set.
func givenEmpty(c *cli.Context, flag, value string) bool {
	inherited, exported := os.LookupEnv(variable(flag)[0])
	return c.IsSet(flag) && value == "" && (!exported || inherited != "")
}

func serverLimits(c *cli.Context) (wire.Limits, error) {
	limits := wire.Limits{
		MessageBytes:   sizeValue(c, "max-message-size"),
		BufferBytes:    sizeValue(c, "buffer-size"),
		Connections:    c.Int("max-connections"),
		Weights:        c.Int("max-weights"),
		MessageTimeout: c.Duration("message-timeout"),
	}
	if limits.MessageBytes < 1<<10 || limits.MessageBytes > math.MaxInt32 {
		return limits, misuse(c, "--max-message-size must be at least 1KiB and below 2GiB")
	}
	return limits, cmp.Or(
		aboveZero(c, "buffer-size", limits.BufferBytes),
		aboveZero(c, "max-shard-size", sizeValue(c, "max-shard-size")),
		aboveZero(c, "max-connections", limits.Connections),
		aboveZero(c, "max-weights", limits.Weights),
		aboveZero(c, "message-timeout", limits.MessageTimeout),
	)
}

// parseNetworks reads lists of networks and single addresses.
func parseNetworks(lists []string) ([]netip.Prefix, error) {
	var networks []netip.Prefix
	for _, text := range strings.Fields(strings.ReplaceAll(strings.Join(lists, " "), ",", " ")) {
		network, err := netip.ParsePrefix(text)
		if address, notAddress := netip.ParseAddr(text); notAddress == nil {
			network, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("--allow has %q, not an address or a network such as 10.0.0.0/24", text)
		}
		// The server sees IPv4 callers as such, even on an IPv6 socket.
		if address := network.Addr(); address.Is4In6() && network.Bits() >= 96 {
			network = netip.PrefixFrom(address.Unmap(), network.Bits()-96)
		}
		networks = append(networks, network)
	}
	return networks, nil
}
