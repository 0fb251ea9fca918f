package sweep

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestHowRangesAreSpread(t *testing.T) {
	for _, test := range []struct {
		name, text string
		want       [3]string
	}{
		{"eta", "1e-5..1e-1", [3]string{"1e-05", "0.001", "0.1"}},
		{"momentum", "0.5..0.9", [3]string{"0.5", "0.7", "0.9"}},
		{"noise", "0..1", [3]string{"0", "0.5", "1"}},
		{"epochs", "1..3", [3]string{"1", "2", "3"}},
		{"hidden", "16..255", [3]string{"16", "64", "255"}},
		{"hidden", "8 / 16,16 / 32", [3]string{"8", "16,16", "32"}},
	} {
		d, err := parseDimension(test.name, test.text)
		require.NoError(t, err)
		require.Equal(t, test.want, [3]string{d.at(0), d.at(0.5), d.at(1 - 1e-12)})
	}
}

func TestABracketTriesEveryChoiceAlike(t *testing.T) {
	s, err := parseSpace(map[string]string{"hidden": "64/128/256"})
	require.NoError(t, err)
	for seed := range uint64(20) {
		counts := map[string]int{}
		for _, v := range s.deal(seed, 138, 6) {
			counts[v["hidden"]]++
		}
		require.Equal(t, map[string]int{"64": 2, "128": 2, "256": 2}, counts, "seed %d", seed)
	}
}
