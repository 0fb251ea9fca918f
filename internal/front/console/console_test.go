package console

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAwayFromATerminalEverythingIsAPlainLine(t *testing.T) {
	var out strings.Builder
	screen := New(&out)
	screen.Progress(1, 2, "round 1")
	screen.Log().With("node", "a").Warn("odd \x1b[2J", "round", 2)
	screen.Log().Debug("hidden")
	screen.Close()
	require.Equal(t, "round 1\nwarning: odd ?[2J (node: a, round: 2)\n", out.String())
}

func TestANoticeClearsTheBarFirst(t *testing.T) {
	var out strings.Builder
	screen := &Console{out: &out, terminal: true}
	screen.Progress(1, 2, "round 1")
	screen.Say("notice")
	require.Regexp(t, `^\rround 1 +\d+% .*\r +\rnotice\n$`, out.String())
}
