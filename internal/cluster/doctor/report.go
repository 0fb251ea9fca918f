package doctor

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/gaggle/gaggle/internal/cluster/fleet"
)

// A Report is the result of a check, with the nodes in the order given.
type Report struct {
	OK bool `json:"ok"`
	// Shards is how many of the user's shards each node was to train.
	Shards int          `json:"shards"`
	Nodes  []NodeReport `json:"nodes"`
}

// A NodeReport is what was found at one address. What could not be found is left out.
type NodeReport struct {
	Address string `json:"address"`
	OK      bool   `json:"ok"`
	Answers bool   `json:"answers"`
	// Busy is set if the node kept the check waiting as a Python node with another caller does.
	Busy       bool    `json:"busy"`
	Kind       string  `json:"kind,omitempty"`
	Version    string  `json:"version,omitempty"`
	Kernel     string  `json:"kernel,omitempty"`
	Threads    int     `json:"threads,omitempty"`
	FieldOrder string  `json:"field_order"`
	LatencyMS  float64 `json:"latency_ms,omitempty"`
	// RowsPerSecond is that of the node's fastest one-epoch task, call included.
	RowsPerSecond float64   `json:"rows_per_second,omitempty"`
	ShardsPassed  int       `json:"shards_passed"`
	Problems      []Problem `json:"problems"`
}

// A Problem is a reason not to trust a node.
type Problem struct {
	// Shard is empty if the problem is not about one.
	Shard string `json:"shard,omitempty"`
	Cause string `json:"cause"`
}

func (p Problem) String() string {
	if p.Shard == "" {
		return fleet.OneLine(p.Cause)
	}
	return fleet.OneLine("shard " + p.Shard + ": " + p.Cause)
}

// Err names the first problem, or is nil if there is none.
func (r *Report) Err() error {
	failed := slices.DeleteFunc(slices.Clone(r.Nodes), func(n NodeReport) bool { return n.OK })
	if len(failed) == 0 {
		return nil
	}
	first := failed[0].Address
	if shard := failed[0].Problems[0].Shard; shard != "" {
		first += " on shard " + fleet.OneLine(shard)
	}
	if len(failed) == 1 {
		return fmt.Errorf("%s failed the check", first)
	}
	return fmt.Errorf("%d of %d nodes failed the check, first %s", len(failed), len(r.Nodes), first)
}

// WriteText writes a table of the nodes, and then the problems.
func (r *Report) WriteText(w io.Writer) error {
	var text bytes.Buffer
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NODE\tSTATE\tKIND\tVERSION\tKERNEL\tTHREADS\tORDER\tLATENCY\tROWS/S\tSHARDS")
	for _, node := range r.Nodes {
		fmt.Fprintln(table, strings.Join(node.cells(r.Shards), "\t"))
	}
	if err := table.Flush(); err != nil {
		return err
	}

	// A missing folder gives one problem a shard, and a few of them tell the story.
	const listed = 12
	for _, node := range r.Nodes {
		if !node.OK {
			text.WriteByte('\n')
		}
		for _, problem := range node.Problems[:min(len(node.Problems), listed)] {
			fmt.Fprintf(&text, "%s: %s\n", node.Address, problem)
		}
		if more := len(node.Problems) - listed; more > 0 {
			fmt.Fprintf(&text, "%s: and %d more; --json lists them all\n", node.Address, more)
		}
	}
	if r.Shards == 0 && slices.ContainsFunc(r.Nodes, func(n NodeReport) bool { return n.OK && n.RowsPerSecond == 0 }) {
		text.WriteString("\nA Python node on another machine shows its order and speed only with --data DIR.\n")
	}
	_, err := text.WriteTo(w)
	return err
}

func (n NodeReport) cells(shards int) []string {
	var threads, order, latency, speed, passed string
	if n.Answers {
		threads, order, latency = fmt.Sprint(n.Threads), n.FieldOrder, fmt.Sprintf("%.2f ms", n.LatencyMS)
	}
	if n.RowsPerSecond > 0 {
		speed = fmt.Sprintf("%.0f", n.RowsPerSecond)
	}
	if n.Answers && shards > 0 {
		passed = fmt.Sprintf("%d/%d", n.ShardsPassed, shards)
	}
	cells := []string{n.Address, n.state(), n.Kind, n.Version, n.Kernel, threads, order, latency, speed, passed}
	for i, cell := range cells {
		cells[i] = cmp.Or(fleet.OneLine(cell), "-")
	}
	return cells
}

func (n NodeReport) state() string {
	switch {
	case n.OK:
		return "ok"
	case n.Busy:
		return "busy"
	case n.Answers:
		return "failed"
	}
	return "down"
}
