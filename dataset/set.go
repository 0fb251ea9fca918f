package dataset

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/gaggle/gaggle/ml"
)

// DefaultHoldout is the share of a table that is kept for validation unless a [Source] says otherwise.
const DefaultHoldout = 0.2

// A Source says what to load.
type Source struct {
	// Path is a folder of shards, a table, or "" for the built-in letters.
	Path string
	// Model is the model that the blocks are for; "" is mlp for a table and classic otherwise.
	Model ml.Kind
	// Validate is a file of validation rows, in place of a folder's own or of Holdout.
	Validate string
	// Threads bounds the files that are read at once; 0 is one for each core.
	Threads int

	// Label is a table's label column, by name or by position from 1; "" chooses one.
	Label string
	// Holdout is the share of a table's rows that is kept for validation; 0 is the default.
	Holdout float64
	// Seed fixes how a table is shuffled.
	Seed uint64
	// Shards is the number of shards that a table is cut into; 0 chooses.
	Shards int

	// Since and Until, if set, bound the modification times of a folder's shards, inclusively.
	Since, Until time.Time
	// Only, if set, names the shards to take from a folder, whatever their times.
	Only []string
}

func (s Source) threads() int { return cmp.Or(max(s.Threads, 0), runtime.GOMAXPROCS(0)) }

// A Set is the data of one job. It is not changed once it is made.
type Set struct {
	// Shards are in the order of their names.
	Shards     []Part
	Validation Part
	Schema     *Schema
	Features   int
	// Classes is the number of the schema's labels.
	Classes int
	// Notes tell the user what was left out, filled in or guessed. They quote the files.
	Notes []string
}

// A Part is a shard or the validation rows.
type Part struct {
	Name string
	// Path is the folder as the user spelled it, a slash and the name; "" if the part is no file.
	Path string
	// Block is nil only for a classic shard whose file cannot be opened on this machine.
	Block ml.Block
	// NotPlain says why a Python node cannot be given the part; "" if it can.
	NotPlain string
}

// Load reads and checks all of a job's data.
func (r Reader) Load(ctx context.Context, source Source) (*Set, error) {
	if source.Model != "" && source.Model != ml.Classic && source.Model != ml.MLP {
		return nil, fmt.Errorf("there is no model %q; choose %s or %s", source.Model, ml.Classic, ml.MLP)
	}
	if source.Path != "" {
		info, err := r.Stat(source.Path)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			source.Model = cmp.Or(source.Model, ml.MLP)
			return r.loadTable(ctx, source)
		}
	}
	source.Model = cmp.Or(source.Model, ml.Classic)
	return r.loadFolder(ctx, source)
}
