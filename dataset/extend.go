package dataset

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
)

// Extend returns a set with one more shard from source's folder, encoded by the schema
// that s already has. Its Notes are those of s and then any new ones.
func (r Reader) Extend(ctx context.Context, s *Set, source Source, name string) (*Set, error) {
	if source.Path == "" || name != filepath.Base(name) {
		return nil, fmt.Errorf("%q is not the name of a shard in a folder", name)
	}
	file := inFolder(source.Path, name)
	at, present := slices.BinarySearchFunc(s.Shards, Shard{Name: name}, byName)
	if present {
		return nil, fmt.Errorf("%s is one of the job's shards already", file)
	}
	f, err := s.family()
	if err != nil {
		return nil, err
	}
	shard, err := r.readShard(ctx, file, f.Encoding)
	if err != nil {
		return nil, err
	}
	if err := shard.agreesWith("the job's data", s.Features, shardHeader(s.Schema)); err != nil {
		return nil, err
	}
	if !f.Encoding.Verbatim {
		encoder := newShardEncoder(s.Schema, f.Encoding, source.Seed)
		encoder.hash(shard)
		if err := encoder.encode(shard, true); err != nil {
			return nil, err
		}
	}
	extended := *s
	extended.Shards = slices.Insert(slices.Clone(s.Shards), at, shard.shard())
	extended.Notes = slices.Concat(s.Notes, shard.notes, strayNote(file))
	return &extended, nil
}

// shardHeader is the header that the folder's shards had, or nil.
func shardHeader(s *Schema) (header []string) {
	if s.Label == "" || s.Sharded {
		return nil
	}
	for _, column := range s.Columns {
		header = append(header, column.Name)
	}
	return append(header, s.Label)
}
