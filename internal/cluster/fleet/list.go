package fleet

import (
	"context"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gaggle/gaggle/internal/cluster/nodefile"
)

// lookupTimeout keeps a dead name server from holding up the list. A name that
// cannot be resolved is remote: ssh may know it as an alias.
const lookupTimeout = 3 * time.Second

// An Entry is a node of a nodes file, as a script needs it.
type Entry struct {
	Host string  `json:"host"`
	Port int     `json:"port"`
	Load float64 `json:"load"`
	// Kind is "go" or "python".
	Kind string `json:"kind"`
	TLS  bool   `json:"tls"`
	// Local is set if the host is a name or an address of this machine.
	Local bool `json:"local"`
}

// List describes the nodes. It connects to none.
func List(ctx context.Context, nodes []nodefile.Entry) []Entry {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	self := thisMachine()
	return Each(nodes, func(node nodefile.Entry) Entry {
		entry := Entry{Host: node.Host, Port: node.Port, Load: node.Load, Kind: "go", TLS: node.TLS, Local: self.is(ctx, node.Host)}
		if node.Python {
			entry.Kind = "python"
		}
		return entry
	})
}

type machine struct {
	name      string
	addresses []netip.Addr
	lookUp    func(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// thisMachine leaves out what the system will not tell; loopback is known regardless.
func thisMachine() machine {
	m := machine{lookUp: net.DefaultResolver.LookupNetIP}
	m.name, _ = os.Hostname()
	networks, _ := net.InterfaceAddrs()
	for _, network := range networks {
		if prefix, err := netip.ParsePrefix(network.String()); err == nil {
			m.addresses = append(m.addresses, prefix.Addr())
		}
	}
	return m
}

func (m machine) is(ctx context.Context, host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return m.has(ip)
	}
	short, _, _ := strings.Cut(m.name, ".")
	for _, name := range []string{"localhost", m.name, short} {
		if strings.EqualFold(strings.TrimSuffix(host, "."), name) {
			return true
		}
	}
	ips, err := m.lookUp(ctx, "ip", host)
	return err == nil && slices.ContainsFunc(ips, m.has)
}

func (m machine) has(ip netip.Addr) bool {
	ip = ip.Unmap().WithZone("")
	return ip.IsLoopback() || ip.IsUnspecified() || slices.Contains(m.addresses, ip)
}
