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

func TestTheBarFollowsATotalThatChanges(t *testing.T) {
	screen := &Console{out: new(strings.Builder), terminal: true}
	for _, at := range [][2]int{{0, 2000}, {1, 8}, {2, 4}, {4, 4}, {5, 10}} {
		screen.Progress(at[0], at[1], "round")
		require.InDelta(t, float64(at[0])/float64(at[1]), screen.bar.State().CurrentPercent, 1e-9)
	}
}

func TestANoticeClearsTheBarFirst(t *testing.T) {
	var out strings.Builder
	screen := &Console{out: &out, terminal: true}
	screen.Progress(1, 2, "round 1")
	screen.Say("notice")
	require.Regexp(t, `^\rround 1 +\d+% .*\r +\rnotice\n$`, out.String())
}
