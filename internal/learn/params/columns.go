package params

import (
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/internal/learn/param"
)

// OfColumns are the parameters that say how a table's columns are read.
var OfColumns = []param.Definition{
	{Name: "ignore", Type: param.Text, List: true, Data: param.Table, Usage: "columns to leave out, by name or by position from 1: id,notes"},
	{
		Name: "type", Type: param.Text, List: true, Data: param.Table,
		Usage: "how to read a column, as in zip=category: number, category, date, date-dmy (day first) or date-mdy; may be repeated",
	},
	{Name: "missing", Type: param.Text, List: true, Data: param.Table, Usage: "the cells that stand for no value, in place of NA, NaN, ? and the like: -999,unknown"},
	{Name: "encoding", Type: param.Text, Data: param.Table, Usage: "a text file's encoding, such as windows-1250 or shift_jis; UTF-8, UTF-16 or Windows-1252 if left out"},
}

// ColumnRules reads the parameters [OfColumns] and the label.
func (p Params) ColumnRules() (table.Rules, error) {
	rules := table.Rules{Label: p.Label}
	for name, items := range map[string]*[]string{"ignore": &rules.Ignore, "type": &rules.Types, "missing": &rules.Missing} {
		if list, given := p.others[name].(string); given {
			*items = table.ParseList(list)
		}
	}
	for _, entry := range rules.Types {
		if _, _, err := table.ParseType(entry); err != nil {
			return rules, &param.Error{Name: "type", Cause: err.Error()}
		}
	}
	if rules.Encoding, _ = p.others["encoding"].(string); rules.Encoding != "" {
		if _, err := text.EncodingName(rules.Encoding); err != nil {
			return rules, &param.Error{Name: "encoding", Cause: err.Error()}
		}
	}
	return rules, nil
}
