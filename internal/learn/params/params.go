// Package params holds a job's parameters: those of its data, and those of its family. The command's
// flags, the HTTP API's validation and schema, and the dashboard's form are all made from [Definitions].
package params

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/ml"
)

// Params describes a job. A zero or nil field asks for the default; fields are
// pointers where zero is also a value that users may mean.
//
// The order of the fields is part of the stored formats, whose names hash the JSON.
type Params struct {
	Data  string  `json:"data,omitzero"`
	Model ml.Kind `json:"model,omitzero"`

	Rounds  *int     `json:"rounds,omitzero"`
	Epochs  *int     `json:"epochs,omitzero"`
	Hidden  []int    `json:"hidden,omitzero"`
	Classes int      `json:"classes,omitzero"`
	Eta     *float64 `json:"eta,omitzero"`

	Batch       int      `json:"batch,omitzero"`
	Momentum    *float64 `json:"momentum,omitzero"`
	Smoothing   *float64 `json:"smoothing,omitzero"`
	WeightDecay *float64 `json:"weight_decay,omitzero"`
	Noise       *float64 `json:"noise,omitzero"`
	Ensemble    int      `json:"ensemble,omitzero"`
	Seed        *int     `json:"seed,omitzero"`

	Label    string  `json:"label,omitzero"`
	Holdout  float64 `json:"holdout,omitzero"`
	Validate string  `json:"validate,omitzero"`
	Shards   int     `json:"shards,omitzero"`

	Follow bool      `json:"follow,omitzero"`
	Since  time.Time `json:"since,omitzero"`
	Until  time.Time `json:"until,omitzero"`

	// MoreData has the further files of a table.
	MoreData []string `json:"more_data,omitzero"`

	// others has the parameters without a field. It is shared between copies, so it is never changed.
	others param.Values
}

// Set reads one parameter from text, as it is typed after its flag.
func (p *Params) Set(name, text string) error {
	definition, ok := Lookup(name)
	if !ok {
		return &param.Error{Name: name, Cause: "is not a parameter"}
	}
	value, err := definition.Parse(text)
	if err != nil {
		return &param.Error{Name: name, Cause: err.Error()}
	}
	*p = p.With(param.Values{name: value})
	return nil
}

// UnmarshalJSON validates as [Params.Set] does. A value may also be given as text,
// and null means the default.
func (p *Params) UnmarshalJSON(data []byte) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return fmt.Errorf("the parameters must be one JSON object: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		definition, ok := Lookup(name)
		if !ok {
			return &param.Error{Name: name, Cause: "is not a parameter"}
		}
		text := string(fields[name])
		switch {
		case text == "null":
			continue
		case text[0] == '"':
			if err := json.Unmarshal(fields[name], &text); err != nil {
				return &param.Error{Name: name, Cause: err.Error()}
			}
		case text[0] == '[' && definition.List:
			var items []string
			if json.Unmarshal(fields[name], &items) != nil {
				return &param.Error{Name: name, Cause: "must be a string or a list of strings"}
			}
			text = table.FormatList(items)
		case text[0] == '[' && definition.Many:
		case text[0] == '[' && definition.Type == param.Sizes:
			text = text[1 : len(text)-1]
		case definition.Type == param.Path, definition.Type == param.Text && strings.Trim(text, "0123456789") != "":
			return &param.Error{Name: name, Cause: "must be a string"}
		}
		if err := p.Set(name, text); err != nil {
			return err
		}
	}
	return nil
}

// Sheet is the workbook's sheet, or "".
func (p Params) Sheet() string {
	sheet, _ := p.others[Sheet.Name].(string)
	return sheet
}

// Given lists the parameters that are not left to their defaults.
func (p Params) Given() []param.Definition {
	values := p.Values()
	return slices.DeleteFunc(Definitions(), func(d param.Definition) bool { return values[d.Name] == nil })
}

// For settles the model by the kind of data, and refuses parameters that would
// have no effect there. The built-in letters count as a folder.
func (p Params) For(data param.DataKind) (Params, error) {
	p.Model = cmp.Or(p.Model, DefaultModels[data])
	f, err := families.Named(p.Model)
	if err != nil {
		return p, err
	}
	for _, definition := range p.Given() {
		takers := Takers(definition)
		if len(takers) > 0 && !slices.Contains(takers, string(p.Model)) {
			return p, &param.Error{Name: definition.Name, Cause: fmt.Sprintf("applies only to the %s model, and this job's is %s", strings.Join(takers, " or "), p.Model)}
		}
		if err := suits(definition, data); err != nil {
			return p, err
		}
	}
	if data == param.Sites {
		if err := p.checkSites(f); err != nil {
			return p, err
		}
	}
	if p.Task() == table.Regression && !f.Encoding.Regression {
		return p, &param.Error{Name: taskName, Cause: fmt.Sprintf("cannot be regression for the %s model, which predicts only classes", p.Model)}
	}
	_, err = p.ColumnRules()
	return p, cmp.Or(err, f.Check(p.Values()), p.checkTogether())
}

func (p Params) checkTogether() error {
	switch {
	case p.Holdout != 0 && p.Validate != "":
		return &param.Error{Name: "holdout", Cause: "has no effect when validate names a file"}
	case p.Follow && p.Data == "":
		return &param.Error{Name: "follow", Cause: "needs a folder to watch"}
	case p.Data == "" && (!p.Since.IsZero() || !p.Until.IsZero()):
		return &param.Error{Name: "data", Cause: "must name a folder, for since and until to select from"}
	case !p.Until.IsZero() && p.Until.Before(p.Since):
		return &param.Error{Name: "until", Cause: "is before since"}
	}
	return nil
}
