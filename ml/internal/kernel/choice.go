package kernel

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
)

// An ISA names the instructions that a set of kernels is written in.
type ISA string

// The instruction sets.
const (
	AVX512 ISA = "avx512"
	AVX2   ISA = "avx2" // with FMA
	NEON   ISA = "neon"
	Go     ISA = "go"
)

const variable = "GAGGLE_KERNEL"

// choice is made once, so that a process never mixes two roundings.
var choice = sync.OnceValues(func() (ISA, error) { return choose(os.Getenv(variable), Supported()) })

// Chosen is the instruction set of this process: the one that GAGGLE_KERNEL
// names, or else the fastest that is supported.
func Chosen() ISA {
	isa, _ := choice()
	return isa
}

// CheckChoice says why GAGGLE_KERNEL was not obeyed, or returns nil.
func CheckChoice() error {
	_, err := choice()
	return err
}

func choose(setting string, supported []ISA) (ISA, error) {
	wanted := ISA(strings.ToLower(strings.TrimSpace(setting)))
	switch {
	case wanted == "":
		return supported[0], nil
	case slices.Contains(supported, wanted):
		return wanted, nil
	}
	problem := "names no kernel"
	if wanted == AVX512 || wanted == AVX2 || wanted == NEON {
		problem = "cannot run on this processor or in this build"
	}
	return supported[0], fmt.Errorf("%s=%q %s: unset it, or use one of %v", variable, setting, problem, supported)
}
