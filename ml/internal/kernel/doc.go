// Package kernel holds the float64 vector kernels of the classic model, and the
// choice of instruction set that all kernels share.
//
// Each kernel has a file with its method on [Set], which checks the bounds, and
// its twin in Go, which says what it computes. The module in gen writes the
// assembly, from a file of the same name.
package kernel

//go:generate go run -C gen ./f64 -pkg kernel -out ../kernels_amd64.s -stubs ../kernels_amd64.go
//go:generate go run -C gen ./f64neon -pkg kernel -out ../kernels_arm64
