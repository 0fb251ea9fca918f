package rig

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// A Table has its header, and then its rows.
type Table [][]string

// Patients makes a site's table. Its last two columns, the number "stay" and the class "disease", follow from the others.
func Patients(seed uint64, rows int) Table {
	random, table := rand.New(rand.NewPCG(seed, 0)), Table{{"age", "pressure", "ward", "stay", "disease"}}
	for range rows {
		age, pressure, ward := 20+random.IntN(60), 120+15*random.NormFloat64(), random.IntN(3)
		risk, disease := float64(age-50)/15+(pressure-120)/15+float64(ward-1), "no"
		if risk+random.NormFloat64()/2 > 0 {
			disease = "yes"
		}
		table = append(table, []string{
			fmt.Sprint(age), fmt.Sprintf("%.1f", pressure), []string{"maternity", "surgery", "cardiology"}[ward],
			fmt.Sprintf("%.2f", 10+risk+random.NormFloat64()), disease,
		})
	}
	return table
}

// With returns a copy in which cell gives each row's value of a column, which is added if it is new. Rows count from 1.
func (t Table) With(name string, cell func(row int, before string) string) (changed Table) {
	column := slices.Index(t[0], name)
	for row, cells := range t {
		at := column
		if cells = slices.Clone(cells); column < 0 {
			at, cells = len(cells), append(cells, "")
		}
		if row == 0 {
			cells[at] = name
		} else {
			cells[at] = cell(row, cells[at])
		}
		changed = append(changed, cells)
	}
	return changed
}

// Select returns some columns, in the order given.
func (t Table) Select(names ...string) Table {
	selected := make(Table, len(t))
	for row, cells := range t {
		for _, name := range names {
			selected[row] = append(selected[row], cells[slices.Index(t[0], name)])
		}
	}
	return selected
}

// CSV quotes no cell.
func (t Table) CSV() string {
	var text strings.Builder
	for _, cells := range t {
		text.WriteString(strings.Join(cells, ",") + "\n")
	}
	return text.String()
}
