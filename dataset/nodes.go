package dataset

import (
	"cmp"
	"context"
	"net"
	"strconv"
	"strings"

	"github.com/gaggle/gaggle/internal/data/text"
)

const (
	maxNodesFileBytes = 16 << 20
	maxNodesFileLines = 100_000
)

// A Node is one compute node of a nodes file, whose lines are
// host,port[,load[,go|python[,tls]]].
type Node struct {
	Host string
	Port int
	// Load is the probability that the node refuses a task.
	Load   float64
	Python bool
	// TLS says that the node must never be reached without it.
	TLS bool
	// Line is the first line that names the node.
	Line int
}

// Address is the node's host and port, for dialling.
func (n Node) Address() string { return net.JoinHostPort(n.Host, strconv.Itoa(n.Port)) }

// Nodes reads a nodes file, each node once, in the file's order. Further columns
// that it does not understand are passed over, unless they may be a TLS mark.
func (r Reader) Nodes(path string) ([]Node, error) { return r.nodes(path, false) }

// StrictNodes is [Reader.Nodes] for those who start the nodes: a load or a kind that
// cannot be read, or that differs between two lines for one node, is an error.
func (r Reader) StrictNodes(path string) ([]Node, error) { return r.nodes(path, true) }

func (r Reader) nodes(path string, strict bool) (nodes []Node, err error) {
	r.MaxFileBytes = min(r.maxBytes(), maxNodesFileBytes)
	err = r.withLines(context.Background(), path, func(lines *text.Lines) error {
		entries, err := readNodeLines(lines, strict)
		if err == nil {
			nodes, err = distinctNodes(path, entries, strict)
		}
		return err
	})
	return nodes, err
}

func readNodeLines(lines *text.Lines, strict bool) ([]nodeLine, error) {
	var entries []nodeLine
	// A line above the first node is a title only if a header follows.
	var unlessTitle error
	for {
		line, ok := lines.Next()
		if !ok {
			break
		}
		if lines.Line() > maxNodesFileLines {
			return nil, cmp.Or(unlessTitle, text.ErrorAt(lines.Name, lines.Line(), "a nodes file may have %d lines at most", maxNodesFileLines))
		}
		cells, err := nodeCells(string(line))
		if err == nil && len(cells) == 0 {
			continue
		}
		if isNodesHeader(cells) {
			unlessTitle = nil
			continue
		}
		entry := nodeLine{Node: Node{Line: lines.Line()}}
		if err == nil {
			err = entry.parse(cells, strict)
		}
		switch {
		case err == nil && unlessTitle == nil:
			entries = append(entries, entry)
		case err == nil:
			return nil, unlessTitle
		case unlessTitle == nil:
			unlessTitle = text.ErrorAt(lines.Name, lines.Line(), "%w", err)
		}
		if err != nil && (len(entries) > 0 || entry.Port != 0) {
			return nil, unlessTitle
		}
	}
	if lines.Err() != nil {
		return nil, lines.Err()
	}
	return entries, unlessTitle
}

func distinctNodes(path string, entries []nodeLine, strict bool) ([]Node, error) {
	var merged []nodeLine
	index := map[string]int{}
	for _, entry := range entries {
		key := strings.ToLower(entry.Address())
		i, seen := index[key]
		if !seen {
			index[key], merged = len(merged), append(merged, entry)
			continue
		}
		if first := &merged[i]; !first.merge(entry) && strict {
			return nil, text.ErrorAt(path, entry.Line, "the node's load, kind or TLS mark does not go with line %d", first.Line)
		}
	}
	nodes := make([]Node, len(merged))
	for i, entry := range merged {
		nodes[i] = entry.Node
	}
	return nodes, nil
}

// merge takes from a later line what l leaves open, and reports whether the two agree.
func (l *nodeLine) merge(later nodeLine) bool {
	load, kind := l.cell(loadCell), l.cell(kindCell)
	if load == "" {
		load, l.Load = later.cell(loadCell), later.Load
	}
	if kind == "" {
		kind, l.Python = later.cell(kindCell), later.Python
	}
	l.further, l.TLS = []string{load, kind}, l.TLS || later.TLS
	return (later.cell(loadCell) == "" || later.Load == l.Load) &&
		(later.cell(kindCell) == "" || later.Python == l.Python) && (!l.Python || !l.TLS)
}
