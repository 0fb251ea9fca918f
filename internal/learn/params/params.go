// Package params defines a job's parameters once. The command's flags, the HTTP
// API's validation and schema, and the dashboard's form are all made from [Definitions].
package params

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gaggle/gaggle/ml"
)

// Params describes a job. A zero or nil field asks for the default; fields are
// pointers where zero is also a value that users may mean.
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
}

// An Error names the parameter at fault.
type Error struct {
	Name  string
	Cause string
}

func (e *Error) Error() string { return e.Name + " " + e.Cause }

// Set reads one parameter from text, as it is typed after its flag.
func (p *Params) Set(name, text string) error {
	definition, ok := Lookup(name)
	if !ok {
		return &Error{name, "is not a parameter"}
	}
	if err := definition.set(p, text); err != nil {
		return &Error{name, err.Error()}
	}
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
			return &Error{name, "is not a parameter"}
		}
		text := string(fields[name])
		switch {
		case text == "null":
			continue
		case text[0] == '"':
			if err := json.Unmarshal(fields[name], &text); err != nil {
				return &Error{name, err.Error()}
			}
		case text[0] == '[' && definition.Type == Sizes:
			text = text[1 : len(text)-1]
		case definition.Type == Path, definition.Type == Text && strings.Trim(text, "0123456789") != "":
			return &Error{name, "must be a string"}
		}
		if err := p.Set(name, text); err != nil {
			return err
		}
	}
	return nil
}

// Given lists the parameters that are not left to their defaults.
func (p Params) Given() []Definition {
	return slices.DeleteFunc(Definitions(), func(d Definition) bool { return !d.given(&p) })
}

// For settles the model by the kind of data, and refuses parameters that would
// have no effect there. The built-in letters count as a folder.
func (p Params) For(data DataKind) (Params, error) {
	if p.Model == "" {
		p.Model = ml.Classic
		if data == Table {
			p.Model = ml.MLP
		}
	}
	for _, definition := range p.Given() {
		if definition.Model != "" && definition.Model != p.Model {
			return p, &Error{definition.Name, fmt.Sprintf("applies only to the %s model, and this job's is %s", definition.Model, p.Model)}
		}
		if definition.Data != "" && definition.Data != data {
			return p, &Error{definition.Name, fmt.Sprintf("applies only when the data is a %s", definition.Data)}
		}
	}
	return p, p.checkTogether()
}

func (p Params) checkTogether() error {
	switch {
	case p.Model == ml.Classic && len(p.Hidden) > 1:
		return &Error{"hidden", "must be one size for the classic model, which has one hidden layer"}
	case p.Model == ml.MLP && p.Eta != nil && *p.Eta == 0:
		return &Error{"eta", "must be above 0 for the mlp model"}
	case p.Holdout != 0 && p.Validate != "":
		return &Error{"holdout", "has no effect when validate names a file"}
	case p.Follow && p.Data == "":
		return &Error{"follow", "needs a folder to watch"}
	case p.Data == "" && (!p.Since.IsZero() || !p.Until.IsZero()):
		return &Error{"data", "must name a folder, for since and until to select from"}
	case !p.Until.IsZero() && p.Until.Before(p.Since):
		return &Error{"until", "is before since"}
	}
	return nil
}
