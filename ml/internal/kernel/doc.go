// Package kernel holds the float64 vector kernels of the classic model, and the
// choice of instruction set that all kernels share.
package kernel
