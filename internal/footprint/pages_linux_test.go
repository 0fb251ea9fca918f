package footprint

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyPagesThatTheFileCanRestoreAreUnmapped(t *testing.T) {
	entry := func(header string, anonymous, swap int) string {
		return fmt.Sprintf("%s\nRss: 64 kB\nAnonymous: %d kB\nSwap: %d kB\nVmFlags: rd\n", header, anonymous, swap)
	}
	smaps := entry("1000-2000 r-xp 0 fe:00 7 /my bin/gaggle", 0, 0) +
		entry("2000-3000 r--p 0 fe:00 7 /my bin/gaggle", 0, 0) +
		entry("3000-4000 r--p 0 fe:00 7 /relocated", 4, 0) +
		entry("4000-5000 r--p 0 fe:00 7 /relocated and swapped out", 0, 4) +
		entry("5000-6000 rw-p 0 fe:00 7 /my bin/gaggle", 0, 0) +
		entry("6000-7000 r--p 0 00:00 0", 0, 0) +
		entry("7000-8000 r-xp 0 00:00 0 [vdso]", 0, 0)
	require.Equal(t, []mapping{{0x1000, 0x2000}, {0x2000, 0x3000}}, pristineMappings(smaps))
}
