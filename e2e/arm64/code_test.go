//go:build emulated

package arm64

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// tool runs a program at the top of the checkout, with the go command set to arm64.
func tool(t *testing.T, program string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		gaggletest.Lacking(t, program)
	}
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = gaggletest.Root(), append(os.Environ(), "GOARCH=arm64", "CGO_ENABLED=0")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%.5000s", out)
	return string(out)
}

func TestOurEncodingsAreThoseOfBinutils(t *testing.T) {
	var source strings.Builder
	var ours []string
	for _, file := range strings.Fields(tool(t, "git", "ls-files", "*_arm64.s")) {
		assembly, err := os.ReadFile(filepath.Join(gaggletest.Root(), file))
		require.NoError(t, err)
		for _, word := range regexp.MustCompile(`WORD \$0x(\w+) // (.*)`).FindAllStringSubmatch(string(assembly), -1) {
			ours = append(ours, word[1])
			fmt.Fprintln(&source, word[2])
		}
	}
	require.NotEmpty(t, ours)

	path := filepath.Join(t.TempDir(), "words")
	require.NoError(t, os.WriteFile(path+".s", []byte(source.String()), 0o600))
	tool(t, "aarch64-linux-gnu-as", "-o", path+".o", path+".s")
	theirs := regexp.MustCompile(`:\t([0-9a-f]{8}) \t(.*)`).FindAllStringSubmatch(tool(t, "aarch64-linux-gnu-objdump", "-d", path+".o"), -1)
	require.Len(t, theirs, len(ours))
	for i, word := range theirs {
		require.Equal(t, word[1], ours[i], word[2])
	}
}

// On arm64 the compiler turns x*y + z into one instruction, which rounds once where amd64 rounds
// twice. Writing the product as float64(x*y), or float32(x*y), forbids that.
func TestNoArithmeticOfAModelIsFused(t *testing.T) {
	// The classic model promises only a tolerance, and alone calls gonum's loops. The kernels' Go twins
	// do not run beside NEON. Warnings, reports and exports change no model.
	exempt := regexp.MustCompile(`/ml/classic/|/gonum@|/ml/internal/kernel/(f32/portable|\w+)\.go|/table/(drift|giveaway|decode|export\w*)\.go`)
	listing := tool(t, "go", "build", "-gcflags=-S", "./ml/...", "./dataset", "./sweep/...", "./internal/data/table", "./internal/learn/trees/...", "./internal/learn/families/...")
	fused := regexp.MustCompile(`\((\S+)\)\s+FN?M(?:ADD|SUB)[SD]\b`).FindAllStringSubmatch(listing, -1)
	require.NotEmpty(t, fused, "the listing should show those of the exempt packages")
	var places []string
	for _, instruction := range fused {
		if !exempt.MatchString(instruction[1]) {
			places = append(places, strings.TrimPrefix(instruction[1], gaggletest.Root()+"/"))
		}
	}
	require.Empty(t, slices.Compact(places))
}
