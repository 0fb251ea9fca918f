//go:build !linux

package footprint

func unmapStartUpPages() {}
