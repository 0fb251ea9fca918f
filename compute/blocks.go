package compute

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"

	"github.com/gaggle/gaggle/gen-go/gaggle"
	"github.com/gaggle/gaggle/internal/cluster/work"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
)

// Pieces below this size are joined, for each costs a slice header.
const smallPiece = 4 << 10

var errCrowded = errors.New("the blocks on their way to this node exceed --max-shard-size for each thread")

// An upload is the block that a connection is sending or has just sent. The
// connection holds it until it has been trained on, whatever the cache does.
type upload struct {
	name     work.Hash
	size     int64
	received int64 // counted in Node.uploads
	hasher   hash.Hash
	pieces   [][]byte
	block    ml.Block // once complete
}

func (u *upload) add(piece []byte) {
	u.received += int64(len(piece))
	u.hasher.Write(piece)
	if last := len(u.pieces) - 1; last >= 0 && len(u.pieces[last]) < smallPiece {
		u.pieces[last] = append(u.pieces[last], piece...)
		return
	}
	u.pieces = append(u.pieces, piece)
}

// Read lets go of each piece once it has been read.
func (u *upload) Read(b []byte) (int, error) {
	if len(u.pieces) == 0 {
		return 0, io.EOF
	}
	n := copy(b, u.pieces[0])
	if u.pieces[0] = u.pieces[0][n:]; len(u.pieces[0]) == 0 {
		u.pieces[0] = nil
		u.pieces = u.pieces[1:]
	}
	return n, nil
}

func (c *caller) dropUpload() {
	if c.upload != nil {
		c.node.uploads.Release(c.upload.received)
		c.upload = nil
	}
}

func parseHash(b []byte) (work.Hash, error) {
	if len(b) != len(work.Hash{}) {
		return work.Hash{}, fmt.Errorf("the hash has %d bytes, not the %d of a SHA-256", len(b), len(work.Hash{}))
	}
	return work.Hash(b), nil
}

func (c *caller) PutBlock(_ context.Context, hash []byte, size, offset int64, piece []byte) error {
	if err := c.putPiece(hash, size, offset, piece); err != nil {
		c.dropUpload()
		if errors.Is(err, errCrowded) {
			return err // A refusal would blame the shard, and end its job.
		}
		return c.refuse("put_block", err.Error())
	}
	return nil
}

func (c *caller) putPiece(hash []byte, size, offset int64, piece []byte) error {
	name, err := parseHash(hash)
	if err != nil {
		return err
	}
	limit := c.node.config.Files.MaxFileBytes
	if size < 1 || size > limit {
		return fmt.Errorf("the block has %d bytes, and the limit is %d (--max-shard-size)", size, limit)
	}
	if offset == 0 {
		c.dropUpload()
		c.upload = &upload{name: name, size: size, hasher: sha256.New()}
	}
	u := c.upload
	switch {
	case u == nil || u.name != name || u.size != size || u.received != offset:
		return fmt.Errorf("the piece at byte %d does not follow the last one on this connection", offset)
	case len(piece) == 0 || int64(len(piece)) > size-offset:
		return fmt.Errorf("a piece of %d bytes does not fit at byte %d of %d", len(piece), offset, size)
	case !c.node.uploads.TryAcquire(int64(len(piece))):
		return errCrowded
	}
	if u.add(piece); u.received < size {
		return nil
	}

	if work.Hash(u.hasher.Sum(nil)) != name {
		return errors.New("the block does not match its hash")
	}
	if u.block, err = work.ReadBlock(u, size); err != nil {
		return err
	}
	c.node.cache.put(cacheKey{hash: name}, cached{block: u.block})
	return nil
}

func (c *caller) TrainBlock(ctx context.Context, hash, encoded []byte, shard int32) (*gaggle.TaskReply, error) {
	name, err := parseHash(hash)
	if err != nil {
		return c.reject(ctx, err)
	}
	entry, found := c.node.cache.get(cacheKey{hash: name})
	if u := c.upload; u != nil && u.name == name && u.block != nil {
		entry.block, found = u.block, true
		defer c.dropUpload()
	}
	if !found {
		// The load delay stays owed, for the same task will come again.
		return &gaggle.TaskReply{Outcome: gaggle.Outcome_MISSING_BLOCK}, nil
	}
	if err := c.bearLoad(ctx); err != nil {
		return nil, err
	}
	done, err := c.node.admit(ctx, len(encoded))
	if err != nil {
		return nil, err
	}
	defer done()

	task, err := work.DecodeTask(encoded, c.node.config.Wire.Limits.Weights)
	if err != nil {
		return c.reject(ctx, err)
	}
	spare, _ := c.node.spares.Get().(family.Answer)
	answer, err := c.run(ctx, task, entry.block, int(shard), spare)
	switch {
	case errors.Is(err, family.ErrMissingState):
		return &gaggle.TaskReply{Outcome: gaggle.Outcome_MISSING_STATE}, nil
	case err != nil:
		return c.reject(ctx, err)
	}
	defer c.node.spares.Put(answer)
	// The task no longer needs its bytes, and a delta is a little smaller.
	encoded, err = answer.AppendBinary(encoded[:0])
	return &gaggle.TaskReply{Outcome: gaggle.Outcome_TRAINED, Delta: encoded}, err
}

// reject tells the caller that the task is at fault and the node is not.
func (c *caller) reject(ctx context.Context, cause error) (*gaggle.TaskReply, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	c.warn("train_block", cause.Error())
	return &gaggle.TaskReply{Outcome: gaggle.Outcome_REJECTED, Cause: new(cause.Error())}, nil
}
