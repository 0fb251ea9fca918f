// Package f32 holds the float32 kernels of the mlp model: three matrix products
// with their last step fused in, and the small operations between them.
//
// Each has a version for AVX-512, AVX2, NEON and in Go, and runs the one that
// package kernel has chosen. Column counts are multiples of [Lanes], so no
// kernel has a ragged edge. A kernel panics on a shape that would take it
// outside its slices.
package f32

//go:generate go run -C ../gen ./f32 -pkg f32 -out ../f32/kernels_amd64.s -stubs ../f32/kernels_amd64.go
//go:generate go run -C ../gen ./f32neon -pkg f32 -out ../f32/kernels_arm64
