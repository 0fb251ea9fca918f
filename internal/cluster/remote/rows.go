package remote

import (
	"context"
	"errors"
	"sync"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/work"
)

// ErrNoHashes means that the node is a Python node, or a Go node that is older than hash_rows.
var ErrNoHashes = errors.New("it cannot tell which rows it has")

// HashRows names the rows that the node has under a path, as [Shard.Hash] would. The hash is zero if it has none.
func (n *Client) HashRows(ctx context.Context, path string) (hash work.Hash, err error) {
	var able bool
	c, err := n.call(ctx, nil, func(c *conn) (err error) {
		if able = c.hashesRows; able {
			hash, err = c.hashRows(ctx, path, nil)
		}
		return err
	})
	if err != nil {
		return hash, err
	}
	if n.release(c); !able {
		return hash, ErrNoHashes
	}
	return hash, nil
}

func (c *conn) hashRows(ctx context.Context, path string, unlessFile []byte) (hash work.Hash, err error) {
	reply, err := c.client.HashRows(ctx, path, unlessFile)
	if err == nil {
		c.rested = false
		copy(hash[:], reply)
	}
	return hash, err
}

// HasOtherRows reports whether the node has a shard under this one's path, with other rows than
// this machine's file. A node that cannot tell has none. An error ends the offer.
func (o *Offer) HasOtherRows(ctx context.Context, shard *Shard) (other bool, err error) {
	if o.conn == nil || !o.conn.hashesRows || shard.Path == "" {
		return false, nil
	}
	files := o.node.files
	file := shard.file.get(func() (work.Hash, error) { return work.DigestFile(files, shard.Path) })
	if file == (work.Hash{}) {
		return false, nil
	}
	var theirs work.Hash
	o.conn, err = o.node.call(ctx, o.conn, func(c *conn) (err error) {
		if c.hashesRows {
			theirs, err = c.hashRows(ctx, shard.Path, file[:])
		}
		return err
	})
	if err != nil || theirs == (work.Hash{}) || theirs == shard.Hash() {
		return false, err
	}
	// The shard's block may be laid out for a family that does not take a file as it is written.
	ours := shard.written.get(func() (work.Hash, error) { return digestRows(ctx, files, shard.Path) })
	return ours != (work.Hash{}) && ours != theirs, nil
}

func digestRows(ctx context.Context, files dataset.Reader, path string) (work.Hash, error) {
	block, err := files.Shard(ctx, path)
	if err != nil {
		return work.Hash{}, err
	}
	hash, _ := work.Digest(block)
	return hash, nil
}

// A lazyHash is kept once it has been computed. It is zero while that fails.
type lazyHash struct {
	mu   sync.Mutex
	hash work.Hash
}

func (l *lazyHash) get(compute func() (work.Hash, error)) work.Hash {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.hash == (work.Hash{}) {
		if hash, err := compute(); err == nil {
			l.hash = hash
		}
	}
	return l.hash
}
