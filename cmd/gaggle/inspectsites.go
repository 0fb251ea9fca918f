package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/front/console"
)

// printSites follows the table of columns.
func printSites(out io.Writer, found table.Inspection) {
	if found.Sites == nil {
		return
	}
	fmt.Fprintln(out, "\nSITE\tROWS\tMISSING\tLABEL")
	label := slices.IndexFunc(found.Columns, func(c table.InspectedColumn) bool { return c.Label })
	for _, site := range found.Sites {
		missing, about := 0.0, ""
		for _, column := range site.Columns {
			missing += column.Missing / float64(len(site.Columns))
		}
		if classes := slices.DeleteFunc(slices.Clone(site.Classes), func(v table.ValueCount) bool { return v.Count == 0 }); len(classes) > 0 {
			slices.SortStableFunc(classes, func(a, b table.ValueCount) int { return b.Count - a.Count })
			about = describeValues(table.InspectedColumn{Distinct: len(classes), Commonest: classes}, site.Rows)
		} else if label >= 0 && site.Columns[label].Median != nil {
			about = fmt.Sprintf("around %.3g", *site.Columns[label].Median)
		}
		fmt.Fprintf(out, "%s\t%d\t%s\t%s\n", site.ID, site.Rows, percentage(missing), about)
	}
	if len(found.Differences) == 0 {
		fmt.Fprintln(out, "\nThe sites are alike in their class shares, missing shares and units.")
		return
	}
	fmt.Fprintln(out, "\nWhere the sites differ")
	for _, difference := range found.Differences {
		fmt.Fprintln(out, console.Printable(difference))
	}
}
