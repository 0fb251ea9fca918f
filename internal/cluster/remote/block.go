package remote

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/gaggle/gaggle/gen-go/gaggle"
	"github.com/gaggle/gaggle/internal/cluster/work"
	"github.com/gaggle/gaggle/internal/learn/family"
)

const (
	// pieceBytes is large enough that the round trip for each piece costs little.
	pieceBytes = 1 << 20
	// maxUploads allows for a block that other uploads push out of the node's
	// cache before it is used.
	maxUploads = 3
)

// trainBlock names the rows by their hash, and sends them only if the node lacks them.
func (c *conn) trainBlock(ctx context.Context, task *Task, shard *Shard, spare family.Answer, buffers *sync.Pool) (family.Answer, error) {
	shard.digest()
	for uploads, sendWhole := 0, false; ; {
		encoded, err := task.forms.Encoded(sendWhole)
		if err != nil {
			return nil, shard.failed("the task cannot be sent: " + err.Error())
		}
		reply, err := c.client.TrainBlock(ctx, shard.hash[:], encoded, int32(shard.Index))
		if err != nil {
			return nil, err
		}
		c.rested = false
		switch outcome := reply.Outcome; {
		case outcome == gaggle.Outcome_TRAINED:
			return task.DecodeAnswer(reply.Delta, spare)
		case outcome == gaggle.Outcome_REJECTED:
			return nil, shard.failed("the node rejected the task: " + reply.GetCause())
		case outcome == gaggle.Outcome_MISSING_STATE && !sendWhole:
			sendWhole = true
		case outcome != gaggle.Outcome_MISSING_BLOCK:
			return nil, fmt.Errorf("the reply has the unknown outcome %d", int64(outcome))
		case uploads == maxUploads:
			return nil, shard.failed("the node drops the rows before it trains on them; give it a larger cache")
		default:
			if err := c.putBlock(ctx, shard, buffers); err != nil {
				return nil, err
			}
			uploads, sendWhole = uploads+1, true // A node without the rows has derived nothing from them.
		}
	}
}

func (c *conn) putBlock(ctx context.Context, shard *Shard, buffers *sync.Pool) error {
	size := min(shard.size, pieceBytes)
	buffer, ok := buffers.Get().(*[]byte)
	if !ok || int64(cap(*buffer)) < size {
		buffer = new(make([]byte, size))
	}
	defer buffers.Put(buffer)
	pieces := &pieceWriter{
		piece: (*buffer)[:0],
		send: func(offset int64, piece []byte) error {
			return c.client.PutBlock(ctx, shard.hash[:], shard.size, offset, piece)
		},
	}
	_, err := work.WriteBlock(pieces, shard.Block)
	if err == nil {
		err = pieces.flush()
	}
	if refusal, ok := errors.AsType[*gaggle.Refused](err); ok {
		return shard.failed("the node refused the rows: " + refusal.Cause)
	}
	return err
}

// A pieceWriter cuts a stream into pieces of its buffer's capacity, so that a
// block is never in memory twice.
type pieceWriter struct {
	send   func(offset int64, piece []byte) error
	piece  []byte
	offset int64
}

func (w *pieceWriter) Write(b []byte) (written int, err error) {
	for written < len(b) {
		if len(w.piece) == cap(w.piece) {
			if err := w.flush(); err != nil {
				return written, err
			}
		}
		n := min(len(b)-written, cap(w.piece)-len(w.piece))
		w.piece = append(w.piece, b[written:written+n]...)
		written += n
	}
	return written, nil
}

func (w *pieceWriter) flush() error {
	err := w.send(w.offset, w.piece)
	w.offset += int64(len(w.piece))
	w.piece = w.piece[:0]
	return err
}
