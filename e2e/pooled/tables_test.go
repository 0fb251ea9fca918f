//go:build tables

package pooled

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// regressions are the tables whose label is a number.
var regressions = []string{"ames", "computers", "deliveries", "diamonds", "hotel"}

type publicTable struct {
	table
	name, test string
	flags      []string
	// pooled are the trees of the whole table.
	pooled model
}

func publicTables(t *testing.T) (tables []publicTable) {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(gaggletest.Shared(t, "tables"), "*-train.csv.gz"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		stem := strings.TrimSuffix(file, "-train.csv.gz")
		p := publicTable{table: readTable(t, file), name: filepath.Base(stem), test: stem + "-test.csv.gz"}
		if p.flags = []string{"--label", p.label()}; slices.Contains(regressions, p.name) {
			p.flags = append(p.flags, "--task", "regression")
		}
		p.pooled = train(t, file, p.with("trees")...)
		tables = append(tables, p)
	}
	return tables
}

func (p publicTable) with(model string) []string {
	return slices.Concat(p.flags, []string{"--model", model})
}

func (p publicTable) loss(t *testing.T, m model) float64 {
	t.Helper()
	scores := m.scores(t, p.test)
	if scores.RMSE != nil {
		return *scores.RMSE
	}
	return *scores.LogLoss
}

// forEveryCut runs a test for each way of cutting a table and each number of sites.
func forEveryCut(t *testing.T, test func(t *testing.T, cut func(*testing.T, table) []string)) {
	t.Helper()
	for _, order := range []struct {
		name string
		of   func(table) table
	}{
		{"random", table.shuffled},
		{"column", func(all table) table { return all.sortedBy(0) }},
		{"label", func(all table) table { return all.sortedBy(len(all.header) - 1) }},
	} {
		for _, sites := range []struct {
			count int
			tiny  map[int]int
		}{{2, nil}, {5, map[int]int{2: 3}}, {20, map[int]int{0: 1, 7: 2, 13: 12}}} {
			t.Run(fmt.Sprintf("%s/%d", order.name, sites.count), func(t *testing.T) {
				t.Parallel()
				test(t, func(t *testing.T, all table) []string {
					t.Helper()
					return order.of(all).cut(t, sites.count, sites.tiny)
				})
			})
		}
	}
}

func TestPublicTablesGiveThePooledTrees(t *testing.T) {
	tables := publicTables(t)
	forEveryCut(t, func(t *testing.T, cut func(*testing.T, table) []string) {
		t.Helper()
		for _, p := range tables {
			t.Run(p.name, func(t *testing.T) {
				fromSites := trainOnSites(t, cut(t, p.table), []string{"--min-count", "1"}, p.with("trees")...)
				require.Equal(t, p.pooled.arrays(t), fromSites.arrays(t))
				require.Equal(t, p.pooled.predictions(t, p.test), fromSites.predictions(t, p.test))
			})
		}
	})
}

func TestPublicTablesScoreAsPooledWithTheDefaultCount(t *testing.T) {
	tables := publicTables(t)
	forEveryCut(t, func(t *testing.T, cut func(*testing.T, table) []string) {
		t.Helper()
		var trees, auto []float64
		for _, p := range tables {
			t.Run(p.name, func(t *testing.T) {
				files, pooled := cut(t, p.table), p.loss(t, p.pooled)
				trees = append(trees, p.loss(t, trainOnSites(t, files, nil, p.with("trees")...))/pooled)
				auto = append(auto, p.loss(t, trainOnSites(t, files, nil, p.with("auto")...))/pooled)
				t.Logf("of the pooled trees' loss: trees %.4f, auto %.4f", trees[len(trees)-1], auto[len(auto)-1])
			})
		}
		ofTrees, ofAuto := stat.GeometricMean(trees, nil), stat.GeometricMean(auto, nil)
		t.Logf("geometric means: trees %.4f, auto %.4f", ofTrees, ofAuto)
		assert.Less(t, ofTrees, 1.01)
		assert.LessOrEqual(t, ofAuto, ofTrees)
	})
}
