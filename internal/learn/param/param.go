// Package param says what one parameter of a job is: its name, its type and its range. Families
// define theirs with it, and read their values through it.
package param

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/gaggle/gaggle/ml"
)

// Type says how a parameter is written.
type Type string

// The types.
const (
	Integer Type = "integer"
	Number  Type = "number"
	Sizes   Type = "integers" // one integer or several: 64, "256,256" or [256, 256]
	Choice  Type = "choice"
	Text    Type = "string"
	Path    Type = "path"
	Boolean Type = "boolean"
	Time    Type = "time"
)

// DataKind tells a folder of shards from a table, whose rows may be at sites.
type DataKind string

// The kinds of data.
const (
	Folder DataKind = "folder"
	Table  DataKind = "table"
	Sites  DataKind = "sites"
)

// A Definition describes one parameter.
type Definition struct {
	Name    string   `json:"name"`
	Type    Type     `json:"type"`
	Usage   string   `json:"description"`
	Min     *float64 `json:"min,omitzero"`
	Max     *float64 `json:"max,omitzero"`
	Choices []string `json:"choices,omitzero"`
	// Many says that a path may also be a JSON array of paths.
	Many bool `json:"many,omitzero"`
	// Default is nil where gaggle chooses from the data.
	Default *float64 `json:"default"`
	// Data, if set, limits the jobs that take the parameter.
	Data DataKind `json:"data,omitzero"`

	// Defaults is filled in when the families' parameters are gathered. It has an entry for each
	// family that takes this one, which is nil if that family chooses from the data. It is empty
	// for a parameter of every job.
	Defaults map[ml.Kind]*float64 `json:"defaults,omitzero"`
	// Model and MLPChooses are for clients of the first release, so later families do not change them.
	// Model is the first family that takes it, unless both of that release's do. MLPChooses says that
	// Default holds only for the first of those two.
	Model      ml.Kind `json:"model,omitzero"`
	MLPChooses bool    `json:"mlp_chooses,omitzero"`

	// List says that its text is items with commas between them. Its flag may be repeated, and its JSON may be an array.
	List bool `json:"-"`

	// Searchable lets a sweep vary it. One that is given no ranges tries UsualRange, if there is one.
	Searchable bool   `json:"-"`
	UsualRange string `json:"-"`
}

// Flag is the parameter's name on a command line.
func (d Definition) Flag() string { return strings.ReplaceAll(d.Name, "_", "-") }

// WithDefault returns a copy that has a default.
func (d Definition) WithDefault(value float64) Definition {
	d.Default = &value
	return d
}

// For returns a copy that only jobs on this kind of data take.
func (d Definition) For(data DataKind) Definition {
	d.Data = data
	return d
}

// DefaultText describes the default to a person. It is empty where the usage does.
func (d Definition) DefaultText() string {
	switch {
	case d.Default == nil && d.Min != nil:
		return "chosen from the data"
	case d.Default == nil:
		return ""
	}
	text := formatNumber(*d.Default)
	for _, name := range slices.Sorted(maps.Keys(d.Defaults)) {
		if own := d.Defaults[name]; own == nil {
			text += fmt.Sprintf("; %s chooses from the data", name)
		} else if *own != *d.Default {
			text += fmt.Sprintf("; %s for %s", formatNumber(*own), name)
		}
	}
	return text
}

// Searched returns a copy that a sweep can vary.
func (d Definition) Searched(usualRange string) Definition {
	d.Searchable, d.UsualRange = true, usualRange
	return d
}

// An Error names the parameter at fault.
type Error struct {
	Name  string
	Cause string
}

func (e *Error) Error() string { return e.Name + " " + e.Cause }

// Values holds parameters by name, each as [Definition.Parse] gives it. A [Key] reads one with its type.
type Values map[string]any

// A Key is a parameter whose values are of the type T.
type Key[T int | float64 | []int] struct{ Definition }

// NewInteger defines a whole number.
func NewInteger(name, usage string, least, most float64) Key[int] {
	return Key[int]{ranged(name, Integer, usage, least, most)}
}

// NewNumber defines a finite number. most may be infinite.
func NewNumber(name, usage string, least, most float64) Key[float64] {
	return Key[float64]{ranged(name, Number, usage, least, most)}
}

func ranged(name string, kind Type, usage string, least, most float64) Definition {
	d := Definition{Name: name, Type: kind, Usage: usage, Min: &least}
	if !math.IsInf(most, 1) {
		d.Max = &most
	}
	return d
}

// Given returns nil for a parameter that has no value.
func (k Key[T]) Given(values Values) *T {
	if value, given := values[k.Name].(T); given {
		return &value
	}
	return nil
}

// Get returns zero for a parameter that has no value.
func (k Key[T]) Get(values Values) T {
	value, _ := values[k.Name].(T)
	return value
}

// Settle returns the parameter's value, after giving it the fallback if it had none.
func (k Key[T]) Settle(values Values, fallback T) T {
	if k.Given(values) == nil {
		values[k.Name] = fallback
	}
	return k.Get(values)
}

// MaxWidth bounds a layer, and other sizes of its order.
const MaxWidth = 65_536

// DefaultSeed serves every family.
const DefaultSeed = 1

// The parameters that several families share. Every family takes Rounds.
var (
	Rounds = NewInteger("rounds", "times that the shards' results are averaged; for trees, the most trees", 0, 1_000_000)
	Epochs = NewInteger("epochs", "passes over a shard in each round", 0, math.MaxInt32)
	Hidden = Key[[]int]{ranged("hidden", Sizes, "hidden units; for mlp, one size a layer: 256,256", 1, MaxWidth)}
	Eta    = NewNumber("eta", "learning rate", 0, math.Inf(1))
	Seed   = NewInteger("seed", "seed for splitting a table, and for a model's random choices", 0, 1<<53)
)
