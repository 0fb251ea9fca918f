package coordinator

import (
	"cmp"
	"context"
	"math"
	"net/netip"
	"regexp"

	"github.com/gaggle/gaggle/gen-go/gaggle"
	"github.com/gaggle/gaggle/internal/cluster/nodefile"
)

const (
	maxIDLength   = 300
	maxHostLength = 253
)

var hostName = regexp.MustCompile(`^\w[\w.-]*$`)

func (c *caller) Join(_ context.Context, id, host string, port int32, tls bool, token string) error {
	if err := c.mayJoin(token); err != nil {
		return err
	}
	host = cmp.Or(host, c.peer.Addr.Addr().Unmap().String())
	_, notAddress := netip.ParseAddr(host)
	switch {
	case id == "" || len(id) > maxIDLength:
		return c.refuse("a node's id must have 1 to 300 bytes")
	case len(host) > maxHostLength || notAddress != nil && !hostName.MatchString(host):
		return c.refuse("the advertised host is not a host name or an address")
	case port < 1 || port > math.MaxUint16:
		return c.refuse("the port is outside 1 to 65535")
	case tls && c.Coordinator.config.Dialer.TLS == nil:
		return c.refuse("the node takes only TLS; start the coordinator with --tls")
	}
	c.Coordinator.pool.Join(id, nodefile.Entry{Host: host, Port: int(port), TLS: tls})
	return nil
}

func (c *caller) Leave(_ context.Context, id, token string) error {
	if err := c.mayJoin(token); err != nil {
		return err
	}
	c.Coordinator.pool.Leave(id)
	return nil
}

// mayJoin is strict because a member receives users' data.
func (c *caller) mayJoin(token string) error {
	switch {
	case !c.Joins:
		return c.refuse("this coordinator takes no joins; start it with --http")
	case !c.peer.Trusted(token, c.Token):
		return c.refuse("a node on another machine needs the coordinator's --token, or --tls")
	}
	return nil
}

func (c *caller) refuse(cause string) error {
	c.warnings.Warn("join refused", "caller", c.peer.Addr, "cause", cause)
	return &gaggle.Refused{Cause: cause}
}
