//go:build !linux

package memory

func addressSpace() (space limit, known bool) { return space, false }
