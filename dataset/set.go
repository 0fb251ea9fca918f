package dataset

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"runtime"
	"time"

	"github.com/gaggle/gaggle/internal/base/confine"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
)

// A Reader opens users' files: regular ones only, so it never waits on a pipe or
// a device. The zero value reads anywhere.
type Reader struct {
	// Root, if set, is the only folder in which anything is opened or listed.
	// Paths are still absolute or relative to the working directory.
	Root *os.Root
	// MaxFileBytes bounds a file's size, packed and unpacked; 0 is the default.
	MaxFileBytes int64
	// Stdin, if set, is read for the path "-".
	Stdin io.Reader
}

func (r Reader) files() confine.Files { return confine.Files(r) }

// A Source says what to load.
type Source struct {
	// Path is a folder of shards, a table, or "" for the built-in letters.
	Path string
	// MorePaths are further files of a table, with the same columns in any order and any format.
	MorePaths []string
	// Sites, if set, loads the table, and Path only names it.
	Sites SiteLoader
	// Sheet is a workbook's sheet, by name or by position from 1; "" is the first that holds a table.
	Sheet string
	// Model is the model that the blocks are for; "" is mlp for a table and classic otherwise.
	Model ml.Kind
	// Validate is a file of validation rows, in place of a folder's own or of Holdout.
	Validate string
	// Threads bounds the files that are read at once; 0 is one for each core.
	Threads int
	// Check, if set, may refuse a table before the memory of its blocks is taken.
	Check func(Outline) error

	// Label is a table's label column, by name or by position from 1; "" chooses one.
	Label string
	// Ignore lists columns to leave out, and Types has entries such as zip=category.
	Ignore, Types []string
	// Missing replaces the usual markers of a missing value, unless it is nil.
	Missing []string
	// Encoding names that of a text file, such as windows-1250.
	Encoding string
	// AsReleased reads a table as the first release did, for a job that it began.
	AsReleased bool
	// Task is "classification" or "regression"; "" goes by the label's values.
	Task table.Task
	// Holdout is the share of a table's rows that is kept for validation; 0 is the default.
	Holdout float64
	// NoHoldout trains on every row of a table, whatever Holdout is.
	NoHoldout bool
	// Seed fixes how a table is shuffled.
	Seed uint64
	// Shards is the number of shards that a table is cut into; 0 chooses.
	Shards int

	// Since and Until, if set, bound the modification times of a folder's shards, inclusively.
	Since, Until time.Time
	// Only, if set, names the shards to take from a folder, whatever their times.
	Only []string
	// OnNodes leaves a folder's verbatim shards unread, for nodes to open. The validation file alone describes them.
	OnNodes bool
}

func (s Source) threads() int { return cmp.Or(max(s.Threads, 0), runtime.GOMAXPROCS(0)) }

// A Set is the data of one job. It is not changed once it is made.
type Set struct {
	// Shards are in the order of their names.
	Shards     []Shard
	Validation Shard
	// Sites is set if the rows stay at sites. The shards then have no blocks.
	Sites SiteRows
	// NoHoldout says that Validation is only a sample of the training rows.
	NoHoldout bool
	Schema    *Schema
	Features  int
	// Classes is the number of the schema's labels, which is 0 in a regression.
	Classes int
	// Notes tell the user what was left out, filled in or guessed. They quote the files.
	Notes []string
}

// A Shard is a named part of a job's rows, or its validation rows. Its place says where it can be
// trained on: a block can be sent to any Go node, and a path is for nodes to open.
type Shard struct {
	Name string
	// Path is the folder as the user spelled it, a slash and the name; "" if the shard is no file.
	Path string
	// Block is nil for a shard whose file cannot be opened on this machine.
	Block ml.Block
	// NotPlain says why a Python node cannot be given the shard; "" if it can.
	NotPlain string
}

func (s *Set) family() (*family.Family, error) {
	if s.Validation.Block == nil {
		return nil, errors.New("the rows are at sites")
	}
	return families.Named(s.Validation.Block.Kind())
}

// Load reads and checks all of a job's data.
func (r Reader) Load(ctx context.Context, source Source) (*Set, error) {
	load, usual := r.loadFolder, families.ForFolder
	if source.Sites != nil {
		load, usual = r.loadSites, families.ForTable
	} else if source.Path != "" {
		info, err := r.Stat(source.Path)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() || len(source.MorePaths) > 0 {
			load, usual = r.loadTable, families.ForTable
		}
	}
	f, err := families.Named(cmp.Or(source.Model, usual))
	if err != nil {
		return nil, err
	}
	return load(ctx, source, f.Encoding)
}
