package pool

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// maxLost bounds the list, since a cluster of short-lived machines loses nodes without end.
const maxLost = 100

// A LostNode had joined, and died without leaving. Its status is the last that was known.
type LostNode struct {
	NodeStatus
	// Lost is when it was found not to answer.
	Lost time.Time `json:"lost"`
}

// LostNodes lists the latest nodes that were lost and have not joined again, oldest first.
func (p *Pool) LostNodes() []LostNode {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.lost)
}

// noteSilence tells the jobs at once, since a short one may end before the node is given up.
func (p *Pool) noteSilence(n *node, cause error) {
	n.silentSince = time.Now()
	if n.joinID == "" {
		return
	}
	name := n.name
	if n.joinID != name {
		name = fmt.Sprintf("%s (%s)", n.joinID, n.name)
	}
	for _, j := range p.jobs {
		if j.members {
			p.warnJob(j, fmt.Sprintf("lost the node %s: %v; the job goes on with the nodes that answer", name, cause))
		}
	}
}

// keepAsLost must come before the node is unjoined. A listed node stays on show as down instead.
func (p *Pool) keepAsLost(n *node) {
	statuses := p.statuses()
	i := slices.IndexFunc(statuses, func(s NodeStatus) bool { return s.ID == n.joinID })
	if n.listed || i < 0 {
		return
	}
	last := statuses[i]
	last.State, last.Member, last.Slow, last.Running, last.RowsPerSecond = "lost", false, false, 0, 0
	p.lost = append(p.lost, LostNode{last, cmp.Or(n.silentSince, time.Now())})
	p.lost = p.lost[max(0, len(p.lost)-maxLost):]
}

// dropLost forgets the loss of a node that is a member again, at its address or under its id.
func (p *Pool) dropLost(n *node) {
	p.lost = slices.DeleteFunc(p.lost, func(lost LostNode) bool {
		return lost.ID == n.joinID || endpointOf(lost.Node) == endpointOf(n.address)
	})
}
