//go:build compat

package compat

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

func TestModelsOfTheLettersAreTheReleases(t *testing.T) {
	t.Parallel()
	for _, job := range []string{
		"",
		"letters",
		"letters --rounds 3 --epochs 2 --hidden 33 --eta 0.001 --classes 30",
		"--model mlp --rounds 2",
		"letters --model mlp --rounds 2",
		"letters --model mlp --rounds 2 --epochs 1 --hidden 24,16 --eta 0.01 --batch 50 --ensemble 2 " +
			"--momentum 0.5 --noise 0.1 --smoothing 0.2 --weight-decay 0.01 --seed 7",
	} {
		t.Run("train "+job, func(t *testing.T) {
			t.Parallel()
			train := func(g gaggle) string {
				g.run("split", "--out", "letters")
				return g.train(strings.Fields(job))
			}
			assert.Equal(t, train(release(t)), train(today(t)))
		})
	}
}

func TestClassicModelsOfTheSharedTablesAreTheReleases(t *testing.T) {
	t.Parallel()
	compareOnSharedTables(t, nil, "--model", "classic", "--rounds", "2", "--epochs", "2")
}

func TestMLPModelsOfTheSharedTablesAreTheReleases(t *testing.T) {
	t.Parallel()
	// The defaults for few classes were corrected, and so was the scale of a column with outliers.
	corrected := []string{"email-train.csv.gz", "lending-train.csv.gz"}
	compareOnSharedTables(t, corrected, "--model", "mlp", "--rounds", "2", "--epochs", "1", "--smoothing", "0.05", "--weight-decay", "0.001")
}

func compareOnSharedTables(t *testing.T, corrected []string, flags ...string) {
	shared := gaggletest.Shared(t, "tables")
	tables, err := filepath.Glob(filepath.Join(shared, "*-train.csv.gz"))
	require.NoError(t, err)
	g, accepted := release(t), 0
	for _, table := range tables {
		job := append([]string{table}, flags...)
		if outcome := g.try(append([]string{"train", "--out", "released.npz"}, job...)...); outcome.Status != 0 {
			t.Logf("the release refuses %s: %s", filepath.Base(table), outcome.Stderr)
			continue
		}
		accepted++
		if !slices.Contains(corrected, filepath.Base(table)) {
			assert.Equal(t, g.Digest("released.npz"), g.upgraded().train(job), table)
		}
	}
	require.Greater(t, accepted, len(tables)/2, "the release accepts too few of the tables in %s for this to show much", shared)
}
