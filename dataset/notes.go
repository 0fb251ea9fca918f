package dataset

import (
	"fmt"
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

func (g *gapCount) missingNote(name string) []string {
	if g.total == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s: filled %s with the training mean: %s", name, text.Count(g.total, "missing cell"), g.where())}
}

// fewNotes keeps a folder of thousands of shards from saying the same thousands of times.
func fewNotes(notes []string) []string {
	const most = 20
	if len(notes) <= most {
		return notes
	}
	return append(notes[:most-1], fmt.Sprintf("%d more notes like these are left out", len(notes)-most+1))
}

func unlabelledNote(name string, rows int) []string {
	if rows == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s: skipped %s with no label", name, text.Count(rows, "row"))}
}

func trainedOnNote(path string) string {
	return path + " is both trained and validated on, so the error will look better than it is"
}

func unknownLabelsNote(name string, rows int) string {
	return fmt.Sprintf("%s: %s with a label that training never saw can only count as wrong", name, text.Count(rows, "row"))
}

func quoteSome(contents []string, most int) string {
	quotes := slices.Clone(contents[:min(len(contents), most)])
	for i := range quotes {
		quotes[i] = text.Quote(quotes[i])
	}
	if len(contents) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(quotes, ", "), len(contents)-most)
	}
	return strings.Join(quotes, ", ")
}
