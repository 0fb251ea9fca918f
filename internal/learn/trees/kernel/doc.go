// Package kernel has the hot loops of boosted trees. Each gives the same bits in Go and in assembly,
// on every processor. That is why a product that feeds a sum is always converted first, which
// forbids the compiler to fuse the two.
package kernel

//go:generate go run -C ../../../../ml/internal/kernel/gen ./trees -pkg kernel -out ../../../../internal/learn/trees/kernel/kernels_amd64.s -stubs ../../../../internal/learn/trees/kernel/kernels_amd64.go
//go:generate go run -C ../../../../ml/internal/kernel/gen ./treesneon -pkg kernel -suffix Assembly -out ../../../../internal/learn/trees/kernel/kernels_arm64
