package params

import (
	"fmt"
	"slices"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/ml"
)

// DefaultModels has the family of a job that names none.
var DefaultModels = map[param.DataKind]ml.Kind{param.Folder: families.ForFolder, param.Table: families.ForTable, param.Sites: families.ForTable}

const taskName = "task"

var holdout = param.NewNumber("holdout", "share of the rows kept for validation; 0 trains on every row", 0, 0.9)

// Task is "" unless the user has chosen one.
func (p Params) Task() table.Task {
	task, _ := p.others[taskName].(string)
	return table.Task(task)
}

// NoHoldout reports whether the holdout was set to 0, which its field cannot tell from the default.
func (p Params) NoHoldout() bool { return p.Holdout == 0 && holdout.Given(p.others) != nil }

// Sheet is also a flag of the commands that run no job.
var Sheet = param.Definition{Name: "sheet", Type: param.Text, Data: param.Table, Usage: "a workbook's sheet, by name or by position from 1; the first if left out"}

// ofData are the parameters that select and split a job's rows.
var ofData = slices.Concat([]param.Definition{
	param.Seed.WithDefault(param.DefaultSeed),
	{Name: "label", Type: param.Text, Data: param.Table, Usage: "the column to predict, by name or by position from 1; found if left out"},
	{
		Name: taskName, Type: param.Choice, Choices: []string{string(table.Classification), string(table.Regression)}, Data: param.Table,
		Usage: "classification or regression: whether the label is a class or a number; found if left out",
	},
	holdout.WithDefault(table.DefaultHoldout).For(param.Table),
}, OfColumns, []param.Definition{
	Sheet,
	Sites,
	{Name: "more_data", Type: param.Path, Many: true, Data: param.Table, Usage: "a further file of the table, with the same columns"},
	{Name: "validate", Type: param.Path, Usage: "a file of validation rows"},
	param.NewInteger("shards", "shards to cut the table into", 1, 100_000).For(param.Table),

	{Name: "follow", Type: param.Boolean, Data: param.Folder, Usage: "train again as shards arrive, until the folder holds _SUCCESS"},
	{Name: "since", Type: param.Time, Data: param.Folder, Usage: "only shards modified at or after this time: 2026-01-31, 2026-01-31T09:30, or 2h for two hours ago"},
	{Name: "until", Type: param.Time, Data: param.Folder, Usage: "only shards modified up to this time"},
})

// Definitions lists every parameter, in the order that help and forms show them.
func Definitions() []param.Definition {
	all := []param.Definition{
		{Name: "data", Type: param.Path, Usage: "a folder of shards, a table file, or site:NAME for a table at sites; the built-in letters if left out"},
		{Name: "model", Type: param.Choice, Choices: families.Names(), Usage: fmt.Sprintf("%s for a folder and %s for a table, unless set", families.ForFolder, families.ForTable)},
	}
	for _, f := range families.All() {
		for _, own := range f.Parameters {
			switch i := index(all, own.Name); {
			case index(ofData, own.Name) >= 0:
			case i < 0:
				own.Defaults, own.Model = map[ml.Kind]*float64{f.Name: own.Default}, f.Name
				all = append(all, own)
			default:
				d := &all[i]
				d.Defaults[f.Name], d.Searchable = own.Default, d.Searchable || own.Searchable
				if f.FirstFormat {
					d.Model, d.MLPChooses = "", d.Default != nil && own.Default == nil
				}
			}
		}
	}
	return append(all, ofData...)
}

// Takers names the families that take a parameter. There are none for a parameter of every job.
func Takers(d param.Definition) []string {
	return slices.DeleteFunc(families.Names(), func(name string) bool {
		_, takes := d.Defaults[ml.Kind(name)]
		return !takes
	})
}

func index(definitions []param.Definition, name string) int {
	return slices.IndexFunc(definitions, func(d param.Definition) bool { return d.Name == name })
}

// Lookup finds a parameter by its name.
func Lookup(name string) (param.Definition, bool) {
	all := Definitions()
	if i := index(all, name); i >= 0 {
		return all[i], true
	}
	return param.Definition{}, false
}
