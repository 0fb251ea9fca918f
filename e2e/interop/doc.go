// Package interop tests gaggle beside the real Python coordinator, compute node
// and client, whose folder PYTHON_NODES names.
package interop
