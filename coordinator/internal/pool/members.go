package pool

import (
	"log/slog"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/gaggle/gaggle/coordinator/internal/sched"
	"github.com/gaggle/gaggle/internal/cluster/nodefile"
)

// A node is the pool's side of a node that the scheduler knows.
type node struct {
	id      sched.NodeID
	name    string
	address nodefile.Entry
	client  client // nil for this process
	listed  bool
	joinID  string // "" unless it has joined

	silentSince time.Time // when it last went down
}

func (n *node) ref() sched.NodeRef { return sched.NodeRef{ID: n.id, Name: n.name} }

// An endpoint is what makes two entries the same node. TLS is part of it, so
// that a node marked TLS is never reached on another entry's plain connection.
type endpoint struct {
	host string
	port int
	tls  bool
}

func endpointOf(address nodefile.Entry) endpoint {
	host := strings.ToLower(address.Host)
	if ip, err := netip.ParseAddr(host); err == nil {
		host = ip.Unmap().String()
	}
	if host == "localhost" {
		host = "127.0.0.1"
	}
	return endpoint{host, address.Port, address.TLS}
}

type registry struct {
	nodes      map[sched.NodeID]*node
	byEndpoint map[endpoint]*node
	joined     map[string]*node
	listed     []*node
	dead       []*node // reported by the last step
	lost       []LostNode
	lastNode   sched.NodeID
}

func newRegistry() registry {
	return registry{
		nodes:      map[sched.NodeID]*node{sched.Self: {id: sched.Self, name: "local"}},
		byEndpoint: map[endpoint]*node{},
		joined:     map[string]*node{},
	}
}

// nodeAt finds or makes a node. The next step must give it a use, since any
// step may forget a node that has none.
func (p *Pool) nodeAt(address nodefile.Entry) *node {
	at := endpointOf(address)
	n := p.byEndpoint[at]
	if n == nil {
		p.lastNode++
		n = &node{id: p.lastNode, name: address.Address(), address: address, client: p.connect(address)}
		p.nodes[n.id], p.byEndpoint[at] = n, n
	}
	return n
}

func (p *Pool) forget(n *node) {
	n.client.Close()
	delete(p.nodes, n.id)
	delete(p.byEndpoint, endpointOf(n.address))
}

func (p *Pool) updateMember(n *node) {
	member := n.listed || n.joinID != ""
	if member {
		p.dropLost(n)
	}
	p.step(sched.SetMember{Node: n.ref(), Member: member})
}

// SetListed replaces the members that come from a nodes file. They stay members
// while they are down.
func (p *Pool) SetListed(addresses []nodefile.Entry) {
	p.mu.Lock()
	defer p.unlock()
	before := p.listed
	for _, n := range before {
		n.listed = false
	}
	// The new ones go first, so that no job sees a moment without nodes.
	p.listed = nil
	for _, address := range addresses {
		if n := p.nodeAt(address); !n.listed {
			n.listed, p.listed = true, append(p.listed, n)
			p.updateMember(n)
		}
	}
	for _, n := range slices.DeleteFunc(before, func(n *node) bool { return n.listed }) {
		p.updateMember(n)
	}
}

// Join makes a node a member until it leaves or is found dead. A known id with
// another address moves there, and a new id at a known address replaces the old one.
func (p *Pool) Join(id string, address nodefile.Entry) {
	p.mu.Lock()
	defer p.unlock()
	if id == "" {
		id = address.Address()
	}
	before, n := p.joined[id], p.nodeAt(address)
	if before == n {
		return
	}
	delete(p.joined, n.joinID)
	n.joinID, p.joined[id] = id, n
	p.updateMember(n)
	p.noteMember("node joined", n)
	if before != nil {
		before.joinID = ""
		p.updateMember(before)
	}
}

// Leave undoes Join. The node gets no more tasks, and those it is running still count.
func (p *Pool) Leave(id string) {
	p.mu.Lock()
	defer p.unlock()
	if n := p.joined[id]; n != nil {
		p.noteMember("node left", n)
		p.unjoin(n)
	}
}

func (p *Pool) unjoin(n *node) {
	delete(p.joined, n.joinID)
	n.joinID = ""
	p.updateMember(n)
}

func (p *Pool) removeDead() {
	for len(p.dead) > 0 {
		n := p.dead[0]
		if p.dead = p.dead[1:]; n.joinID != "" {
			p.noteMember("dead node removed", n)
			p.keepAsLost(n)
			p.unjoin(n)
		}
	}
}

func (p *Pool) noteMember(text string, n *node) {
	p.notes = append(p.notes, note{p.log, slog.LevelInfo, text, []slog.Attr{slog.String("node", n.name), slog.String("id", n.joinID)}})
}
