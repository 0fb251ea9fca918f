//go:build (!amd64 && !arm64) || purego

package kernel

// Supported lists the instruction sets that can run here, fastest first.
func Supported() []ISA { return []ISA{Go} }
