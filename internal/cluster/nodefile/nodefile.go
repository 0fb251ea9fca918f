// Package nodefile reads and edits compute_nodes.txt, as people save it.
package nodefile

import (
	"cmp"
	"context"
	"io"
	"net"
	"strconv"
	"strings"

	"github.com/gaggle/gaggle/internal/base/confine"
	"github.com/gaggle/gaggle/internal/data/text"
)

const (
	maxBytes = 16 << 20
	maxLines = 100_000
)

// An Entry is one compute node of a nodes file, whose lines are
// host,port[,load[,go|python[,tls]]].
type Entry struct {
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
func (n Entry) Address() string { return net.JoinHostPort(n.Host, strconv.Itoa(n.Port)) }

// Read reads a nodes file, each node once, in the file's order. Further columns
// that it does not understand are passed over, unless they may be a TLS mark.
func Read(files confine.Files, path string) ([]Entry, error) { return read(files, path, false) }

// ReadStrictly is [Read] for those who start the nodes: a load or a kind that
// cannot be read, or that differs between two lines for one node, is an error.
func ReadStrictly(files confine.Files, path string) ([]Entry, error) { return read(files, path, true) }

func read(files confine.Files, path string, strict bool) ([]Entry, error) {
	files.MaxFileBytes = min(files.MaxBytes(), maxBytes)
	file, err := files.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	entries, err := readNodeLines(file, path, files.MaxBytes(), strict)
	if err != nil {
		return nil, err
	}
	return distinctNodes(path, entries, strict)
}

func readNodeLines(file io.Reader, path string, limit int64, strict bool) ([]nodeLine, error) {
	lines, err := text.NewLines(context.Background(), file, path, limit)
	if err != nil {
		return nil, err
	}
	var entries []nodeLine
	// A line above the first node is a title only if a header follows.
	var unlessTitle error
	for {
		line, ok := lines.Next()
		if !ok {
			break
		}
		if lines.Line() > maxLines {
			return nil, cmp.Or(unlessTitle, text.ErrorAt(lines.Name, lines.Line(), "a nodes file may have %d lines at most", maxLines))
		}
		cells, err := nodeCells(string(line))
		if err == nil && len(cells) == 0 {
			continue
		}
		if isNodesHeader(cells) {
			unlessTitle = nil
			continue
		}
		entry := nodeLine{Entry: Entry{Line: lines.Line()}}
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

func distinctNodes(path string, entries []nodeLine, strict bool) ([]Entry, error) {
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
	nodes := make([]Entry, len(merged))
	for i, entry := range merged {
		nodes[i] = entry.Entry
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
