package admission

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// TestScenarios prints what starts after each command. -rewrite updates the files.
func TestScenarios(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		var m *Machine[int]
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			var out strings.Builder
			if d.Cmd == "new" {
				var running, pending int
				d.ScanArgs(t, "running", &running)
				d.ScanArgs(t, "pending", &pending)
				m = New[int](running, pending)
			}
			for line := range strings.Lines(d.Input) {
				var verb string
				var id, crashes int
				weight := 1
				_, _ = fmt.Sscanf(line, "%s %d crashes=%d", &verb, &id, &crashes) // The last is optional.
				_, _ = fmt.Sscanf(line, "add %d weight=%d", &id, &weight)
				switch verb {
				case "add":
					if !m.Add(id, weight, crashes) {
						fmt.Fprintln(&out, "give up", id)
					}
				case "trust":
					m.Trust(id)
				case "remove":
					m.Remove(id)
				default:
					d.Fatalf(t, "unknown event %q", line)
				}
			}
			for id, ok := m.Next(); ok; id, ok = m.Next() {
				fmt.Fprintln(&out, "start", id)
			}
			fmt.Fprintf(&out, "running %v, full %v\n", slices.Sorted(slices.Values(m.Running())), m.Full())
			return out.String()
		})
	})
}

// Jobs that kill the process as soon as they run are given up, and no other is, whatever runs beside them.
func TestOnlyTheGuiltyAreGivenUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		guilty := rapid.SliceOfN(rapid.Bool(), 1, 12).Draw(t, "guilty")
		limit := rapid.IntRange(1, 5).Draw(t, "limit")
		crashes, ended := make([]int, len(guilty)), make([]bool, len(guilty))

		for lives := 0; slices.Contains(ended, false); lives++ {
			require.LessOrEqual(t, lives, GiveUpAt*len(guilty), "the process dies for ever")
			m := New[int](limit, len(guilty))
			for id := range guilty {
				if !ended[id] && !m.Add(id, 1, crashes[id]) {
					require.True(t, guilty[id], "job %d was innocent", id)
					ended[id] = true
				}
			}
			for {
				for _, ok := m.Next(); ok; _, ok = m.Next() {
					require.LessOrEqual(t, len(m.Running()), limit)
				}
				running := m.Running()
				if len(running) == 0 || slices.ContainsFunc(running, func(id int) bool { return guilty[id] }) {
					break
				}
				id := rapid.SampledFrom(running).Draw(t, "advances")
				crashes[id], ended[id] = 0, rapid.Bool().Draw(t, "ends")
				if m.Trust(id); ended[id] {
					m.Remove(id)
				}
			}
			for _, id := range m.Running() {
				crashes[id]++
			}
		}
	})
}
