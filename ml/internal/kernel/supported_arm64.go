//go:build !purego

package kernel

// Supported lists the instruction sets that can run here, fastest first. Every arm64 processor has NEON.
func Supported() []ISA { return []ISA{NEON, Go} }
