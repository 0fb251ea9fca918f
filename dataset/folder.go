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
	"github.com/gaggle/gaggle/internal/data/reader"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
)

var errOnNodes = errors.New("it is on the nodes")

// A loadedShard is a file of a folder once it is read.
type loadedShard struct {
	shardFile
	// A verbatim shard is final as it is read. The cells of any other wait for the statistics of them all.
	block  ml.Block
	cells  *grid.Grid
	hashes []uint64

	rows, features int
	header         []string
	sums           []float64
	labels         map[int]int // rows by label
	notPlain       string
	notes          []string
	unopened       error
}

func (f shardFile) String() string { return cmp.Or(f.path, "the built-in "+f.name) }

func (s *loadedShard) shard() Shard {
	return Shard{Name: s.name, Path: s.path, Block: s.block, NotPlain: s.notPlain}
}

func (r Reader) loadFolder(ctx context.Context, source Source, encoding family.Encoding) (*Set, error) {
	split, err := r.readSideFile(source.Path)
	if err != nil {
		return nil, err
	}
	if split == nil || source.Validate == "" {
		return r.loadShards(ctx, source, encoding, split)
	}
	// Other validation rows for a table that was split have the table's columns, not the shards'.
	shards := source
	shards.Validate = ""
	set, err := r.loadShards(ctx, shards, encoding, split)
	if err == nil {
		err = r.addValidation(ctx, set, source, encoding)
	}
	if err != nil {
		return nil, err
	}
	return set, nil
}

func (r Reader) loadShards(ctx context.Context, source Source, encoding family.Encoding, split *Schema) (*Set, error) {
	files, notes, err := r.folderFiles(source)
	if err != nil {
		return nil, err
	}
	read := make([]*loadedShard, len(files))
	err = forEach(len(files), source.threads(), func(i int) (err error) {
		if i < len(files)-1 && encoding.Verbatim && source.OnNodes {
			read[i] = &loadedShard{shardFile: files[i], unopened: errOnNodes}
			return nil
		}
		read[i], err = r.readShard(ctx, files[i], encoding)
		if i < len(files)-1 && encoding.Verbatim && (errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist)) {
			read[i], err = &loadedShard{shardFile: files[i], unopened: err}, nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}

	schema, err := folderSchema(source, encoding, read, split)
	if err != nil {
		return nil, err
	}
	if !encoding.Verbatim {
		if err := encodeShards(ctx, source, encoding, schema, read); err != nil {
			return nil, err
		}
	}
	set := &Set{Schema: schema, Features: schema.Features(), Classes: len(schema.Labels), Validation: read[len(read)-1].shard()}
	for _, shard := range read[:len(read)-1] {
		set.Shards = append(set.Shards, shard.shard())
	}
	for _, shard := range read {
		notes = append(notes, shard.notes...)
		if shard.unopened != nil && !source.OnNodes {
			notes = append(notes, fmt.Sprintf("%v, so it is left to the nodes, unchecked", shard.unopened))
		}
	}
	set.Notes = table.FewNotes(notes)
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

func (r Reader) readShard(ctx context.Context, file shardFile, encoding family.Encoding) (*loadedShard, error) {
	shard := &loadedShard{shardFile: file, labels: map[int]int{}}
	if file.path != "" {
		return shard, r.withFile(file.path, func(source reader.Source) error { return shard.read(ctx, source, encoding) })
	}
	err := shard.read(ctx, reader.Source{Reader: strings.NewReader(file.builtIn), Name: file.String()}, encoding)
	shard.notPlain = "the built-in letters are not files; write them out with 'gaggle split --out DIR'"
	return shard, err
}

func (s *loadedShard) read(ctx context.Context, source reader.Source, encoding family.Encoding) error {
	rows, err := newShardRows(ctx, source)
	if err != nil {
		return err
	}
	s.features, s.header = rows.features(), rows.Header
	s.sums = make([]float64, s.features)
	var builder family.Builder
	if encoding.Verbatim {
		builder = encoding.NewBuilder(s.features, 0, family.Target{})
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
		} else if len(s.labels) <= table.MaxClasses {
			s.labels[label]++
		}
		if builder != nil {
			builder.Append(family.Row{Features: features, Target: float64(label)})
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
		s.block = builder.Block()
	} else {
		s.cells.Complete()
	}
	s.rows, s.notPlain, s.notes = rows.count, rows.notPlain, rows.Notes()
	return nil
}

// agreesWith checks that the shard has the columns of another file.
func (s *loadedShard) agreesWith(other string, features int, header []string) error {
	if s.unopened != nil {
		return nil
	}
	if s.features != features {
		return fmt.Errorf("%s has %s where %s has %d", s, text.Count(s.features, "feature"), other, features)
	}
	if s.header == nil || header == nil {
		return nil
	}
	positions := make(map[string]int, len(header))
	for i, name := range header {
		positions[name] = i
	}
	for i, name := range s.header {
		if at, ok := positions[name]; ok && at != i {
			return fmt.Errorf("%s has %s in column %d where %s has it in column %d", s, text.Quote(name), i+1, other, at+1)
		}
	}
	return nil
}

// leader is the shard that the others must agree with: the one that the Python
// coordinator takes its width from, or else the first.
func leader(read []*loadedShard) *loadedShard {
	opened := slices.DeleteFunc(slices.Clone(read), func(s *loadedShard) bool { return s.unopened != nil })
	return opened[max(0, slices.IndexFunc(opened, func(s *loadedShard) bool { return s.name == shardName(0) }))]
}
