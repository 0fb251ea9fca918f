package checkpoint

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gaggle/gaggle/dataset"
)

// Copies keeps the rows of one job on a followed folder. A shard that is deleted stays
// in such a job, so after a restart the folder alone cannot supply it.
// A nil *Copies keeps nothing.
type Copies struct {
	dir, key string
	log      *slog.Logger
	files    []*copyFile
	// current has, by a shard's name, the file with the rows that the job uses now.
	current map[string]*copyFile
	// replaced are files with a shard whose rows have changed since.
	replaced []*copyFile
	// unsaved waits for room on the disk.
	unsaved []*dataset.Set
}

// Copies takes up what earlier runs have kept under key. A damaged file is passed over with a warning.
func (s *Store) Copies(key string, log *slog.Logger) (*Copies, error) {
	c := &Copies{dir: s.dir, key: key, log: log, current: map[string]*copyFile{}}
	listed, err := os.ReadDir(s.dir)
	if err != nil {
		return nil, fmt.Errorf("listing the checkpoints: %w", err)
	}
	for _, file := range listed {
		if !strings.HasPrefix(file.Name(), key+"-") || !strings.HasSuffix(file.Name(), copySuffix) {
			continue
		}
		path := filepath.Join(s.dir, file.Name())
		switch f, err := openCopyFile(path, key); {
		case errors.Is(err, ErrNewerFormat):
			return nil, fmt.Errorf("cannot use %s: %w; upgrade, or name another folder", path, err)
		case err != nil:
			c.warnDamaged(path, err)
		default:
			c.files = append(c.files, f)
		}
	}
	return c, nil
}

func (c *Copies) warnDamaged(path string, cause error) {
	c.log.Warn("passing over a damaged copy of the job's shards", "file", path, "cause", cause)
}

// Names lists the shards that have ever been kept, some of them more than once.
func (c *Copies) Names() (names []string) {
	for _, f := range c.files {
		for _, shard := range f.shards() {
			names = append(names, shard.Name)
		}
	}
	return names
}

// Keep returns once the set's shards are on disk, or have failed to get there. Only the
// job's first set has a schema, which is kept with the validation rows.
func (c *Copies) Keep(set *dataset.Set) {
	if c == nil {
		return
	}
	failing := len(c.unsaved) > 0
	c.unsaved = append(c.unsaved, set)
	if err := c.flush(); err != nil && !failing {
		c.log.Warn("cannot keep a copy of the shards; training goes on, but a restart will need their files", "cause", err)
	}
}

// Close must follow the last checkpoint, since it removes copies that earlier ones needed.
func (c *Copies) Close() {
	if c != nil {
		_ = c.flush() // Keep has warned.
		c.removeReplaced()
	}
}

func (c *Copies) flush() error {
	// What the last change replaced has stayed until now, for the checkpoint from before it.
	c.removeReplaced()
	for len(c.unsaved) > 0 {
		if err := c.write(c.unsaved[0]); err != nil {
			return err
		}
		c.unsaved = c.unsaved[1:]
	}
	return nil
}

func (c *Copies) write(set *dataset.Set) error {
	holders := c.holders()
	f := &copyFile{Version: copyVersion, Schema: set.Schema}
	var fresh []dataset.Shard
	for _, shard := range set.Shards {
		if shard.Block == nil {
			continue // Only the nodes have its rows.
		}
		copied := describeBlock(shard)
		if holder := holders[shardVersion{copied.Name, copied.Hash}]; holder != nil && f.Schema == nil {
			c.use(copied.Name, holder)
		} else {
			fresh, f.Blocks = append(fresh, shard), append(f.Blocks, copied)
		}
	}
	if len(fresh) == 0 {
		return nil
	}
	if f.Schema != nil {
		fresh, f.Blocks = append(fresh, set.Validation), append(f.Blocks, describeBlock(set.Validation))
	}
	header, err := f.header(c.dir, c.key)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(c.files, func(old *copyFile) bool { return old.path == f.path }) {
		if err := f.write(header, fresh); err != nil {
			return err
		}
		c.files = append(c.files, f)
	}
	for _, shard := range f.shards() {
		c.use(shard.Name, f)
	}
	return nil
}

type shardVersion struct{ name, hash string }

func (c *Copies) holders() map[shardVersion]*copyFile {
	holders := map[shardVersion]*copyFile{}
	for _, f := range c.files {
		for _, shard := range f.shards() {
			holders[shardVersion{shard.Name, shard.Hash}] = f
		}
	}
	return holders
}

func (c *Copies) use(name string, f *copyFile) {
	if old := c.current[name]; old != nil && old != f {
		c.replaced = append(c.replaced, old)
	}
	c.current[name] = f
}

// removeReplaced keeps a file that is rewritten again and again from filling the disk with its versions.
// The first shards stay as they were, since they set the job's defaults.
func (c *Copies) removeReplaced() {
	for _, f := range c.replaced {
		if f.Schema == nil && !slices.ContainsFunc(f.Blocks, func(shard copiedBlock) bool { return c.current[shard.Name] == f }) {
			_ = os.Remove(f.path) // One that stays does no harm.
			c.forget(f)
		}
	}
	c.replaced = nil
}

func (c *Copies) forget(f *copyFile) {
	c.files = slices.DeleteFunc(c.files, func(other *copyFile) bool { return other == f })
}

// Restore gives the data that a checkpoint's job began with, and the shards that it had in the end.
// It returns nil unless there is a sound copy of each.
func (c *Copies) Restore(state *State) (first *dataset.Set, shards []dataset.Shard) {
	at := slices.IndexFunc(c.files, state.beganWith)
	if at < 0 {
		return nil, nil
	}
	origin, holders := c.files[at], c.holders()
	needed := map[*copyFile]bool{origin: true}
	for _, record := range state.Shards {
		holder := holders[shardVersion{record.Name, record.Hash}]
		if holder == nil {
			return nil, nil
		}
		needed[holder] = true
	}

	found := map[shardVersion]dataset.Shard{}
	for f := range needed {
		read, err := f.read()
		if err != nil {
			c.warnDamaged(f.path, err)
			c.forget(f)
			return nil, nil
		}
		for i, shard := range f.shards() {
			found[shardVersion{shard.Name, shard.Hash}] = read[i]
		}
		if last := len(read) - 1; f == origin {
			first = &dataset.Set{Shards: read[:last], Validation: read[last], Schema: f.Schema, Features: f.Schema.Features(), Classes: len(f.Schema.Labels)}
		}
	}
	for _, record := range state.Shards {
		shards = append(shards, found[shardVersion{record.Name, record.Hash}])
	}
	return first, shards
}

// beganWith reports whether f has the first shards of the state's job.
func (s *State) beganWith(f *copyFile) bool {
	if f.Schema == nil || f.Blocks[len(f.Blocks)-1].Hash != s.Validation {
		return false
	}
	first := slices.DeleteFunc(slices.Clone(s.Shards), func(shard ShardRecord) bool { return shard.Arrived })
	return slices.EqualFunc(first, f.shards(), func(record ShardRecord, copied copiedBlock) bool {
		return record.Name == copied.Name && (record.Hash == copied.Hash || len(record.ChangedAt) > 0)
	})
}
