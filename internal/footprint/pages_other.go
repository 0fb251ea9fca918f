//go:build !linux

package footprint

func unmapStartUpPages() {}

func unmapZeros([]byte) {}
