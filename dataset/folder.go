package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gaggle/gaggle/internal/data/grid"
	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
)

// A readShard is a file of a folder once it is read.
type readShard struct {
	shardFile
	// Classic shards are final as they are read. Those for mlp wait for the statistics of them all.
	block ml.Block
	cells *grid.Grid

	rows, features int
	header         []string
	sums           []float64
	labels         map[int]int // rows by label
	notPlain       string
	notes          []string
	unopened       error
}

func (f shardFile) String() string { return cmp.Or(f.path, "the built-in "+f.name) }

func (s *readShard) part() Part {
	return Part{Name: s.name, Path: s.path, Block: s.block, NotPlain: s.notPlain}
}

func (r Reader) loadFolder(ctx context.Context, source Source) (*Set, error) {
	split, err := r.readSideFile(source.Path)
	if err != nil {
		return nil, err
	}
	if split == nil || source.Validate == "" {
		return r.loadShards(ctx, source, split)
	}
	// Other validation rows for a table that was split have the table's columns, not the shards'.
	shards := source
	shards.Validate = ""
	set, err := r.loadShards(ctx, shards, split)
	if err == nil {
		err = r.addValidation(ctx, set, source)
	}
	if err != nil {
		return nil, err
	}
	return set, nil
}

func (r Reader) loadShards(ctx context.Context, source Source, split *Schema) (*Set, error) {
	files, notes, err := r.folderFiles(source)
	if err != nil {
		return nil, err
	}
	read := make([]*readShard, len(files))
	err = forEach(len(files), source.threads(), func(i int) (err error) {
		read[i], err = r.readShard(ctx, files[i], source.Model)
		if i < len(files)-1 && source.Model == ml.Classic && (errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist)) {
			read[i], err = &readShard{shardFile: files[i], unopened: err}, nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}

	schema, err := folderSchema(source, read, split)
	if err != nil {
		return nil, err
	}
	if source.Model == ml.MLP {
		if err := standardise(ctx, source, schema, read); err != nil {
			return nil, err
		}
	}
	set := &Set{Schema: schema, Features: schema.Features(), Classes: len(schema.Labels), Validation: read[len(read)-1].part()}
	for _, shard := range read[:len(read)-1] {
		set.Shards = append(set.Shards, shard.part())
	}
	for _, shard := range read {
		notes = append(notes, shard.notes...)
		if shard.unopened != nil {
			notes = append(notes, fmt.Sprintf("%v, so it is left to the nodes, unchecked", shard.unopened))
		}
	}
	set.Notes = fewNotes(notes)
	return set, nil
}

// forEach calls do for 0 to n-1 on so many threads. It returns the error of the
// lowest index, so that the same files always give the same message.
func forEach(n, threads int, do func(int) error) error {
	errs := make([]error, n)
	var next atomic.Int64
	var failed atomic.Bool
	var group sync.WaitGroup
	for range min(threads, n) {
		group.Go(func() {
			for !failed.Load() {
				i := int(next.Add(1)) - 1
				if i >= n {
					return
				}
				if errs[i] = do(i); errs[i] != nil {
					failed.Store(true)
				}
			}
		})
	}
	group.Wait()
	return cmp.Or(errs...)
}

func (r Reader) readShard(ctx context.Context, file shardFile, model ml.Kind) (*readShard, error) {
	shard := &readShard{shardFile: file, labels: map[int]int{}}
	if file.path != "" {
		return shard, r.withLines(ctx, file.path, func(lines *text.Lines) error { return shard.read(lines, model) })
	}
	lines, err := text.NewLines(ctx, strings.NewReader(file.builtIn), file.String(), 0)
	if err != nil {
		return nil, err
	}
	lines.Wrapping = "the built-in letters are not files; write them out with 'gaggle split --out DIR'"
	return shard, shard.read(lines, model)
}

func (s *readShard) read(lines *text.Lines, model ml.Kind) error {
	rows, err := newShardRows(lines)
	if err != nil {
		return err
	}
	s.features, s.header = rows.features(), rows.Header
	s.sums = make([]float64, s.features)
	var builder *classic.ShardBuilder
	if model == ml.Classic {
		builder = classic.NewShardBuilder(s.features)
	} else {
		s.cells = grid.New(rows.Width)
	}
	// Most labels are small, and an array counts them faster than the map.
	var small [256]int
	for rows.next() {
		features, label := rows.row()
		for i, value := range features {
			s.sums[i] += value
		}
		if label >= 0 && label < len(small) {
			small[label]++
		} else if len(s.labels) <= maxClasses {
			s.labels[label]++
		}
		if builder != nil {
			builder.Append(features, label)
		} else {
			s.cells.Append(rows.Values)
		}
	}
	if rows.err != nil {
		return rows.err
	}
	for label, count := range small {
		if count > 0 {
			s.labels[label] = count
		}
	}
	if builder != nil {
		s.block = builder.Shard()
	} else {
		s.cells.Complete()
	}
	s.rows, s.notPlain, s.notes = rows.count, rows.notPlain, rows.Notes()
	return nil
}

// agreesWith checks that the shard has the columns of another file.
func (s *readShard) agreesWith(other string, features int, header []string) error {
	if s.unopened != nil {
		return nil
	}
	if s.features != features {
		return fmt.Errorf("%s has %s where %s has %d", s, text.Count(s.features, "feature"), other, features)
	}
	if s.header == nil || header == nil {
		return nil
	}
	positions := indexOf(header)
	for i, name := range s.header {
		if at, ok := positions[name]; ok && at != i {
			return fmt.Errorf("%s has %s in column %d where %s has it in column %d", s, text.Quote(name), i+1, other, at+1)
		}
	}
	return nil
}

// leader is the shard that the others must agree with: the one that the Python
// coordinator takes its width from, or else the first.
func leader(read []*readShard) *readShard {
	opened := slices.DeleteFunc(slices.Clone(read), func(s *readShard) bool { return s.unopened != nil })
	return opened[max(0, slices.IndexFunc(opened, func(s *readShard) bool { return s.name == shardName(0) }))]
}
