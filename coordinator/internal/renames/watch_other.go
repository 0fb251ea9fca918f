//go:build !linux

package renames

// A Watch finds nothing on this system.
type Watch struct{}

// Start begins to watch a folder.
func Start(string) *Watch { return new(Watch) }

// Names is empty.
func (*Watch) Names() map[string]bool { return nil }

// Close ends the watch.
func (*Watch) Close() {}
