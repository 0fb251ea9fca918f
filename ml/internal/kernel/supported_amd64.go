//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

// Supported lists the instruction sets that can run here, fastest first.
func Supported() []ISA {
	switch x := &cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA:
		return []ISA{Go}
	case x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512VL && x.HasAVX512BW:
		return []ISA{AVX512, AVX2, Go}
	default:
		return []ISA{AVX2, Go}
	}
}
