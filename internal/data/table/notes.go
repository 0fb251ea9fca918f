package table

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gaggle/gaggle/internal/data/text"
)

// A gapCount counts cells of some kind, column by column.
type gapCount struct {
	total   int
	columns []string
}

func (g *gapCount) add(column string, cells int) {
	if cells > 0 {
		g.total, g.columns = g.total+cells, append(g.columns, fmt.Sprintf("%d in %s", cells, column))
	}
}

func (g *gapCount) where() string {
	const most = 5
	if len(g.columns) > most {
		return fmt.Sprintf("%s and more in %d others", strings.Join(g.columns[:most], ", "), len(g.columns)-most)
	}
	return strings.Join(g.columns, ", ")
}

func (g *gapCount) missingNote(name string, coded bool) []string {
	if g.total == 0 {
		return nil
	}
	if coded {
		return []string{fmt.Sprintf("%s: the model takes %s as missing: %s", name, text.Count(g.total, "cell"), g.where())}
	}
	return []string{fmt.Sprintf("%s: filled %s with the training mean: %s", name, text.Count(g.total, "missing cell"), g.where())}
}

// unnamedNote is for training cells whose values the pooled table's model would have told apart.
func (g *gapCount) unnamedNote(name string) []string {
	if g.total == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s: the model cannot use %s whose value no site names, as none has --min-count rows of it: %s", name, text.Count(g.total, "cell"), g.where())}
}

// FewNotes keeps a folder of thousands of shards from saying the same thousands of times.
func FewNotes(notes []string) []string {
	const most = 20
	if len(notes) <= most {
		return notes
	}
	return append(notes[:most-1], fmt.Sprintf("%d more notes like these are left out", len(notes)-most+1))
}

// UnlabelledNote is empty if no row was skipped.
func UnlabelledNote(name string, rows int) []string {
	if rows == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s: skipped %s with no label", name, text.Count(rows, "row"))}
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
