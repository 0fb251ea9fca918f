// Package compute is a node that trains shards for a coordinator, Python or Go.
//
// A Python coordinator names a file that the node reads. A Go coordinator sends
// the rows as a block named by its hash. The node keeps both in one bounded
// cache, and remembers nothing else from task to task.
package compute
