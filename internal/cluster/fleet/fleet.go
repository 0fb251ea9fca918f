// Package fleet does an operator's chores on the nodes of a nodes file: finding
// the local ones, waiting for them to answer, and shutting them down.
package fleet

import (
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/gaggle/gaggle/internal/cluster/nodefile"
)

// A State is one word on a node, for scripts.
type State string

// The states.
const (
	Up      State = "up"      // it answered
	Busy    State = "busy"    // it accepted a connection and gave no answer in time
	Down    State = "down"    // it gave no usable answer for any other reason
	Stopped State = "stopped" // it agreed to shut down
	Skipped State = "skipped" // it cannot be told to shut down, or need not be
	Failed  State = "failed"  // it may still be running
)

// An Outcome is what became of one node.
type Outcome struct {
	Address string `json:"address"`
	State   State  `json:"state"`
	// Kind is "go" or "python" if the state is Up.
	Kind  string `json:"kind,omitempty"`
	Cause string `json:"cause,omitempty"`
}

// ParseAddress reads HOST:PORT, with brackets round an IPv6 address.
func ParseAddress(address string) (nodefile.Entry, error) {
	host, portText, err := net.SplitHostPort(address)
	if err != nil || host == "" {
		return nodefile.Entry{}, fmt.Errorf("%q is not HOST:PORT", address)
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil || port == 0 {
		return nodefile.Entry{}, fmt.Errorf("the port in %q is not a number from 1 to 65535", address)
	}
	return nodefile.Entry{Host: host, Port: int(port)}, nil
}

// Find returns the entry of nodes that has the host and port of wanted.
func Find(nodes []nodefile.Entry, wanted nodefile.Entry) (entry nodefile.Entry, found bool) {
	for _, node := range nodes {
		if node.Port == wanted.Port && strings.EqualFold(canonical(node.Host), canonical(wanted.Host)) {
			return node, true
		}
	}
	return nodefile.Entry{}, false
}

func canonical(host string) string {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.String()
	}
	return host
}

// OneLine keeps text from a node from breaking a table or steering a terminal.
func OneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, text)
}

// Each visits all nodes at once, and returns the results in the nodes' order.
func Each[T any](nodes []nodefile.Entry, visit func(nodefile.Entry) T) []T {
	results := make([]T, len(nodes))
	var visits sync.WaitGroup
	for i, node := range nodes {
		visits.Go(func() { results[i] = visit(node) })
	}
	visits.Wait()
	return results
}
