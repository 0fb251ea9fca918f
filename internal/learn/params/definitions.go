package params

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/ml"
)

// The standard job: the classic model's defaults.
const (
	StandardRounds  = 25
	StandardEpochs  = 15
	StandardHidden  = 20
	StandardClasses = 26
	StandardEta     = 0.0001
)

// DefaultSeed serves both models.
const DefaultSeed = 1

const (
	maxRounds = 1_000_000
	maxWidth  = 65_536
	maxLayers = 16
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

// DataKind tells a folder of shards from one table file.
type DataKind string

// The kinds of data.
const (
	Folder DataKind = "folder"
	Table  DataKind = "table"
)

// A Definition describes one parameter.
type Definition struct {
	Name    string   `json:"name"`
	Type    Type     `json:"type"`
	Usage   string   `json:"description"`
	Min     *float64 `json:"min,omitzero"`
	Max     *float64 `json:"max,omitzero"`
	Choices []string `json:"choices,omitzero"`
	// Default is nil where gaggle chooses from the data. With MLPChooses, it holds
	// for the classic model alone.
	Default    *float64 `json:"default"`
	MLPChooses bool     `json:"mlp_chooses,omitzero"`
	// Model and Data, where set, limit the jobs that take the parameter.
	Model ml.Kind  `json:"model,omitzero"`
	Data  DataKind `json:"data,omitzero"`

	set   func(*Params, string) error
	given func(*Params) bool
}

// Definitions lists every parameter, in the order that help and forms show them.
func Definitions() []Definition {
	return []Definition{
		text("data", Path, "a folder of shards or a table file; the built-in letters if left out",
			func(p *Params) *string { return &p.Data }),
		model("classic for a folder and mlp for a table, unless set"),
		optionalInteger("rounds", "times that the shards' results are averaged", maxRounds,
			func(p *Params) **int { return &p.Rounds }).standard(StandardRounds),
		optionalInteger("epochs", "passes over a shard in each round", math.MaxInt32,
			func(p *Params) **int { return &p.Epochs }).standard(StandardEpochs),
		sizes("hidden", "hidden units; for mlp, one size a layer: 256,256",
			func(p *Params) *[]int { return &p.Hidden }).standard(StandardHidden),
		integer("classes", "outputs of the classic model, for labels 0 to N-1; left out, it covers the data's labels", maxWidth,
			func(p *Params) *int { return &p.Classes }).byDefault(StandardClasses).forModel(ml.Classic),
		optionalNumber("eta", "learning rate", math.MaxFloat64,
			func(p *Params) **float64 { return &p.Eta }).standard(StandardEta),

		integer("batch", "rows in a minibatch", maxWidth,
			func(p *Params) *int { return &p.Batch }).forModel(ml.MLP),
		optionalNumber("momentum", "momentum from round to round", 0.999,
			func(p *Params) **float64 { return &p.Momentum }).forModel(ml.MLP),
		optionalNumber("smoothing", "label smoothing", 0.9,
			func(p *Params) **float64 { return &p.Smoothing }).forModel(ml.MLP),
		optionalNumber("weight_decay", "weight decay", 1,
			func(p *Params) **float64 { return &p.WeightDecay }).forModel(ml.MLP),
		optionalNumber("noise", "noise added to the inputs in training, in standard deviations", 10,
			func(p *Params) **float64 { return &p.Noise }).forModel(ml.MLP),
		integer("ensemble", "networks to train and average", 64,
			func(p *Params) *int { return &p.Ensemble }).byDefault(1).forModel(ml.MLP),
		optionalInteger("seed", "seed for splitting a table, and for the mlp's weights and shuffles", 1<<53,
			func(p *Params) **int { return &p.Seed }).byDefault(DefaultSeed),

		text("label", Text, "the column to predict, by name or by position from 1; found if left out",
			func(p *Params) *string { return &p.Label }).forData(Table),
		number("holdout", "share of the rows kept for validation", 0.0001, 0.9,
			func(p *Params) *float64 { return &p.Holdout }).byDefault(dataset.DefaultHoldout).forData(Table),
		text("validate", Path, "a file of validation rows",
			func(p *Params) *string { return &p.Validate }),
		integer("shards", "shards to cut the table into", 100_000,
			func(p *Params) *int { return &p.Shards }).forData(Table),

		boolean("follow", "train again as shards arrive, until the folder holds _SUCCESS",
			func(p *Params) *bool { return &p.Follow }).forData(Folder),
		moment("since", "only shards modified at or after this time: 2026-01-31, 2026-01-31T09:30, or 2h for two hours ago",
			func(p *Params) *time.Time { return &p.Since }).forData(Folder),
		moment("until", "only shards modified up to this time",
			func(p *Params) *time.Time { return &p.Until }).forData(Folder),
	}
}

// Lookup finds a parameter by its name.
func Lookup(name string) (Definition, bool) {
	all := Definitions()
	if i := slices.IndexFunc(all, func(d Definition) bool { return d.Name == name }); i >= 0 {
		return all[i], true
	}
	return Definition{}, false
}

// Flag is the parameter's name on a command line.
func (d Definition) Flag() string { return strings.ReplaceAll(d.Name, "_", "-") }

// DefaultText describes the default to a person. It is empty where the usage does.
func (d Definition) DefaultText() string {
	switch {
	case d.Default != nil && d.MLPChooses:
		return formatNumber(*d.Default) + "; mlp chooses from the data"
	case d.Default != nil:
		return formatNumber(*d.Default)
	case d.Min != nil:
		return "chosen from the data"
	}
	return ""
}

func formatNumber(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

func (d Definition) byDefault(v float64) Definition {
	d.Default = &v
	return d
}

func (d Definition) standard(v float64) Definition {
	d.MLPChooses = true
	return d.byDefault(v)
}

func (d Definition) forModel(kind ml.Kind) Definition {
	d.Model = kind
	return d
}

func (d Definition) forData(kind DataKind) Definition {
	d.Data = kind
	return d
}
