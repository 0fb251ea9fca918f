package kernel

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestChoose(t *testing.T) {
	for _, c := range []struct {
		setting string
		want    ISA
		problem string
	}{
		{"", AVX2, ""},
		{"go", Go, ""},
		{" AVX2\n", AVX2, ""},
		{"avx512", AVX2, `GAGGLE_KERNEL="avx512" cannot run on this processor or in this build: unset it, or use one of [avx2 go]`},
		{"neon", AVX2, `GAGGLE_KERNEL="neon" cannot run on this processor or in this build: unset it, or use one of [avx2 go]`},
		{"sse", AVX2, `GAGGLE_KERNEL="sse" names no kernel: unset it, or use one of [avx2 go]`},
	} {
		got, err := choose(c.setting, []ISA{AVX2, Go})
		require.Equal(t, c.want, got)
		if c.problem == "" {
			require.NoError(t, err)
		} else {
			require.EqualError(t, err, c.problem)
		}
	}
}
