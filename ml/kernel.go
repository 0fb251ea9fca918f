package ml

import "github.com/gaggle/gaggle/ml/internal/kernel"

// Kernel names the arithmetic that this process runs: "avx512", "avx2", "neon" or "go".
// It is the fastest that the processor supports, unless the environment
// variable GAGGLE_KERNEL names another.
func Kernel() string { return string(kernel.Chosen()) }

// CheckKernel returns an error if GAGGLE_KERNEL names a kernel that is unknown
// or cannot run here. Such a setting is otherwise ignored.
func CheckKernel() error { return kernel.CheckChoice() }

// PeakFLOPS measures the float64 operations a second that one core can do with
// the instructions of [Kernel]. It takes a few hundredths of a second.
func PeakFLOPS() float64 {
	kernels := kernel.For(kernel.Chosen())
	return kernels.PeakFLOPS()
}
