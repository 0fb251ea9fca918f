//go:build !windows

package atomicfile

// checkNotInUse has nothing to find here, where an open file can be replaced.
func checkNotInUse(string) error { return nil }
