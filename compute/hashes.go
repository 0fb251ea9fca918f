package compute

import (
	"bytes"
	"context"
	"time"

	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/cluster/work"
)

// mostFileHashes bounds the files whose hashes are kept. Every job asks about the same ones again.
const mostFileHashes = 1 << 12

type fileHash struct {
	hash work.Hash
	read fileRead
}

// HashRows gives the same empty reply for a file that matches and for one that is no shard,
// so a caller learns nothing of a file that it could not train on.
func (c *caller) HashRows(ctx context.Context, path string, unlessFile []byte) ([]byte, error) {
	if err := wire.CheckPath(path); err != nil {
		return nil, err
	}
	none := []byte{}
	if len(unlessFile) > 0 {
		if hash, err := c.node.files.hash(ctx, path); err != nil || bytes.Equal(hash[:], unlessFile) {
			return none, ctx.Err()
		}
	}
	rows, release, err := c.node.files.open(ctx, path)
	if err != nil {
		return none, ctx.Err()
	}
	defer release()
	hash, _ := work.Digest(rows)
	return hash[:], nil
}

// hash names the bytes that the file holds now.
func (f *shardFiles) hash(ctx context.Context, path string) (work.Hash, error) {
	asked := time.Now()
	info, err := f.reader.Stat(path)
	if err != nil {
		return work.Hash{}, err
	}
	last, _ := f.hashes.Get(path)
	if last.read.serves(info, asked) {
		return last.hash, nil
	}
	if err := f.parsing.Acquire(ctx, 1); err != nil {
		return work.Hash{}, err
	}
	defer f.parsing.Release(1)
	read := last.read.next(info)
	hash, err := work.DigestFile(f.reader, path)
	if err == nil {
		f.hashes.Add(path, fileHash{hash, read})
	}
	return hash, err
}
