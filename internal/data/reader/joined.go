package reader

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gaggle/gaggle/internal/data/text"
)

// joined reads several files as one table, with the columns in the order of the first.
type joined struct {
	Rows    // of the present file
	ctx     context.Context
	source  Source
	hints   Hints
	first   Layout
	repeats []int
	// files has those that were opened. Layouts share it, to find the file of a line.
	files *[]joinedFile
	line  int
	// places has each column's place in the present file; it is nil if they are in order.
	places  []int
	numbers []float64
	notes   []string
	err     error
	// decimalMark is that of the files before the present one.
	decimalMark string
}

// A joinedFile numbers its lines on from those of the files before it.
type joinedFile struct {
	name        string
	linesBefore int
}

func join(ctx context.Context, source Source, hints Hints, first Rows) Rows {
	j := &joined{Rows: first, ctx: ctx, source: source, hints: hints, first: first.Layout(), files: &[]joinedFile{{name: source.Name}}}
	for column := range j.first.Width {
		j.repeats = append(j.repeats, first.Repeats(column))
	}
	if j.first.Header != nil {
		j.hints.Names, j.hints.Complete = j.first.Header, true
	}
	return j
}

func (j *joined) Layout() Layout {
	layout := j.first
	layout.Name = fmt.Sprintf("%s and %s", layout.Name, text.Count(j.source.Further, "more file"))
	layout.Padded, layout.files = layout.Width, j.files
	return layout
}

func (j *joined) Widen(int) {}

func (j *joined) Repeats(column int) int { return j.repeats[column] }

func (j *joined) Next() bool {
	for j.err == nil {
		if j.Rows.Next() {
			j.line = (*j.files)[len(*j.files)-1].linesBefore + j.Rows.Line()
			return true
		}
		if j.err = j.Rows.Err(); j.err != nil || len(*j.files) > j.source.Further {
			break
		}
		j.err = j.openNext()
	}
	return false
}

func (j *joined) openNext() error {
	source, err := j.source.OpenFurther(len(*j.files) - 1)
	if err != nil {
		return err
	}
	j.decimalMark = j.DecimalMark()
	j.hints.DecimalMark = j.decimalMark
	rows, err := Open(j.ctx, source, j.hints)
	if err != nil {
		return err
	}
	j.notes, j.Rows = append(j.notes, j.Rows.Notes()...), rows
	*j.files = append(*j.files, joinedFile{source.Name, j.line})

	layout := rows.Layout()
	switch j.places = nil; {
	case layout.Header != nil && j.first.Header != nil:
		return j.matchByName(layout)
	case layout.Header != nil:
		return fmt.Errorf("%s has a header and %s has none, so their columns cannot be matched; give each file a header", layout.Name, j.first.Name)
	case j.first.Width < layout.Width || j.first.Width > max(layout.Width, layout.Padded):
		return fmt.Errorf("%s has %s where %s has %d; the files of one table need the same columns", layout.Name, text.Count(layout.Width, "column"), j.first.Name, j.first.Width)
	case j.first.Header != nil:
		j.notes = append(j.notes, fmt.Sprintf("%s: it has no header, so it is read in the order of %s", layout.Name, j.first.Name))
	}
	rows.Widen(j.first.Width)
	return nil
}

func (j *joined) matchByName(layout Layout) error {
	exact, folded := map[string]int{}, map[string]int{}
	for place, name := range layout.Header {
		exact[name], folded[text.Fold(name)] = place, place
	}
	used := make([]bool, layout.Width)
	for _, name := range j.first.Header {
		place, found := exact[name]
		if !found {
			place, found = folded[text.Fold(name)]
		}
		if !found || used[place] {
			return fmt.Errorf("%s lacks the column %s that %s has; the files of one table need the same columns", layout.Name, text.Quote(name), j.first.Name)
		}
		j.places, used[place] = append(j.places, place), true
	}
	if extra := slices.Index(used, false); extra >= 0 {
		return fmt.Errorf("%s has a column %s that %s lacks; the files of one table need the same columns", layout.Name, text.Quote(layout.Header[extra]), j.first.Name)
	}
	if slices.IsSorted(j.places) {
		j.places = nil
	}
	return nil
}

func (j *joined) place(column int) int {
	if j.places == nil {
		return column
	}
	return j.places[column]
}

func (j *joined) Line() int { return j.line }

func (j *joined) Numbers() []float64 {
	numbers := j.Rows.Numbers()
	if numbers == nil || j.places == nil {
		return numbers
	}
	j.numbers = j.numbers[:0]
	for _, place := range j.places {
		j.numbers = append(j.numbers, numbers[place])
	}
	return j.numbers
}

func (j *joined) Number(column int) (float64, bool) { return j.Rows.Number(j.place(column)) }

func (j *joined) Text(column int) []byte { return j.Rows.Text(j.place(column)) }

func (j *joined) StoresNumbers(column int) bool { return j.Rows.StoresNumbers(j.place(column)) }

func (j *joined) DecimalMark() string { return cmp.Or(j.decimalMark, j.Rows.DecimalMark()) }

func (j *joined) Err() error { return j.err }

func (j *joined) Notes() []string { return slices.Concat(j.notes, j.Rows.Notes()) }
