//go:build (!amd64 && !arm64) || purego

package kernel

// For returns the kernels of an instruction set that is among [Supported].
func For(ISA) Set { return goSet() }
