package coordinator

import (
	"context"
	"slices"
	"time"

	"github.com/gaggle/gaggle/coordinator/internal/pool"
	"github.com/gaggle/gaggle/internal/base/pause"
)

// nodesFileInterval separates two readings of a watched nodes file.
const nodesFileInterval = 500 * time.Millisecond

type (
	// NodeStatus is what the coordinator knows of one node.
	NodeStatus = pool.NodeStatus
	// LostNode is a node that had joined, and died without leaving.
	LostNode = pool.LostNode
	// Span is one task's stay on one node.
	Span = pool.Span
)

// Nodes describes the members, and the nodes that jobs have used lately.
func (c *Coordinator) Nodes() []NodeStatus { return c.pool.Nodes() }

// LostNodes lists the latest nodes that were lost and have not joined again.
func (c *Coordinator) LostNodes() []LostNode { return c.pool.LostNodes() }

// Timeline lists the most recent tasks.
func (c *Coordinator) Timeline() []Span { return c.pool.Timeline() }

// WatchNodes makes the nodes in a file members, and follows edits to it until ctx ends.
// It returns after the first reading, whose failure is the only one that it reports:
// later, a file that cannot be read leaves the members as they were.
func (c *Coordinator) WatchNodes(ctx context.Context, path string) error {
	listed, err := c.config.Files.Nodes(path)
	if err != nil {
		return err
	}
	c.pool.SetListed(listed)

	go func() {
		previous, complaint := listed, ""
		for pause.For(ctx, nodesFileInterval) == nil {
			nodes, err := c.config.Files.Nodes(path)
			if err != nil {
				if complaint != err.Error() {
					c.config.Log.Warn("keeping the nodes as they were", "cause", err)
				}
				complaint = err.Error()
				continue
			}
			// An editor empties a file before it writes it, so a reading counts when it repeats.
			if slices.Equal(nodes, previous) && !slices.Equal(nodes, listed) {
				c.config.Log.Info("the nodes file changed", "file", path, "nodes", len(nodes))
				listed = nodes
				c.pool.SetListed(listed)
			}
			previous, complaint = nodes, ""
		}
	}()
	return nil
}
