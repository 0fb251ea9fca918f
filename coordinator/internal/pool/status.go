package pool

import (
	"time"

	"github.com/gaggle/gaggle/coordinator/internal/sched"
	"github.com/gaggle/gaggle/internal/cluster/nodefile"
)

// NodeStatus is what is known of a node.
type NodeStatus struct {
	// Address is host:port, or "local" for this process.
	Address string `json:"address"`
	// ID is the one that it joined under, if it did.
	ID string `json:"id"`
	// Kind is "go", "python" or "local", and empty until it has answered.
	Kind    string `json:"kind"`
	Version string `json:"version"`
	Kernel  string `json:"kernel"`
	// State is "probing", "idle", "busy", "refusing", "down", or "unused" for a
	// node that served an earlier job and is not watched now.
	State string `json:"state"`
	// Member is true if it is listed or has joined.
	Member bool `json:"member"`
	// Slow is true if its tasks take much longer than another node's, load delays included.
	Slow      bool   `json:"slow"`
	Slots     int    `json:"slots"`
	Running   int    `json:"running"`
	Done      int    `json:"done"`
	Refusals  int    `json:"refusals"`
	Failures  int    `json:"failures"`
	LastError string `json:"last_error"`
	// BusySeconds is the time in which it had a task, and RowsPerSecond the speed of
	// its latest tasks. Both count the delays that follow its refusals.
	BusySeconds   float64 `json:"busy_seconds"`
	RowsPerSecond float64 `json:"rows_per_second"`
	// Node is how it is reached; it is zero for this process.
	Node nodefile.Entry `json:"-"`
}

// Nodes describes the nodes, oldest first.
func (p *Pool) Nodes() []NodeStatus {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.statuses()
}

func (p *Pool) statuses() []NodeStatus {
	known := p.machine.Nodes()
	list := make([]NodeStatus, len(known))
	for i, s := range known {
		n := p.nodes[s.Node]
		kind, _ := splitAbilities(s.Info.Abilities)
		list[i] = NodeStatus{
			Address: n.name, ID: n.joinID, Kind: kind, Version: s.Info.Version, Kernel: s.Info.Kernel,
			State: string(s.State), Member: n.listed || n.joinID != "", Slow: s.Lags, Slots: s.Info.Slots,
			Running: s.Running, Done: s.Done, Refusals: s.Refusals, Failures: s.Failures,
			BusySeconds: s.Busy.Seconds(), RowsPerSecond: s.RowsPerSecond, Node: n.address,
		}
		if s.LastError != nil {
			list[i].LastError = s.LastError.Error()
		}
	}
	return list
}

// A Span is one task's time on a node.
type Span struct {
	// Node is the Address of a NodeStatus.
	Node  string    `json:"node"`
	Job   string    `json:"job"`
	Round int       `json:"round"`
	Shard string    `json:"shard"`
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	// Outcome is "done" for the task whose answer was used, and otherwise "late",
	// "cancelled", "failed", "rejected", "non-finite" or "wrong".
	Outcome string `json:"outcome"`
}

// Timeline returns the latest tasks, in the order in which their outcomes were settled.
func (p *Pool) Timeline() []Span {
	p.mu.Lock()
	defer p.mu.Unlock()
	t := &p.timeline
	return append(append(make([]Span, 0, len(t.spans)), t.spans[t.oldest:]...), t.spans[:t.oldest]...)
}

const timelineLength = 2048

// A timeline is a ring.
type timeline struct {
	spans  []Span
	oldest int
}

func (t *timeline) add(c *call, epoch time.Time, outcome sched.Outcome) {
	span := Span{
		Node: c.node.name, Job: c.exchange.job.name, Round: c.exchange.round, Shard: c.shard.Name,
		Start: epoch.Add(c.start), End: epoch.Add(c.end), Outcome: string(outcome),
	}
	if len(t.spans) < timelineLength {
		t.spans = append(t.spans, span)
		return
	}
	t.spans[t.oldest] = span
	t.oldest = (t.oldest + 1) % timelineLength
}
