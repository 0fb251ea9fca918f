// Package work gives the tasks and blocks of every family one binary form, for the calls between
// Go processes: the family's tag, and then its own form, which carries its version.
package work

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
)

// EncodeTask returns the form that DecodeTask reads.
func EncodeTask(task family.Task) ([]byte, error) {
	f, err := families.Named(task.Kind())
	if err != nil {
		return nil, err
	}
	return task.AppendBinary([]byte{f.Tag})
}

// Forms are a task's binary forms. Each is made when it is first needed.
type Forms struct{ first, whole func() ([]byte, error) }

// FormsOf is cheap, and its result is safe for concurrent use.
func FormsOf(task family.Task) Forms {
	whole := sync.OnceValues(func() ([]byte, error) { return EncodeTask(task) })
	if long, ok := task.(family.AbridgedTask); ok {
		return Forms{sync.OnceValues(func() ([]byte, error) { return EncodeTask(long.Abridged()) }), whole}
	}
	return Forms{whole, whole}
}

// Encoded gives the abridged form, if there is one, unless the whole is wanted.
func (f Forms) Encoded(whole bool) ([]byte, error) {
	if whole {
		return f.whole()
	}
	return f.first()
}

// DecodeTask reads a task of at most maxWeights weights. b may come from anyone.
func DecodeTask(b []byte, maxWeights int) (family.Task, error) {
	if len(b) == 0 {
		return nil, errors.New("the task is empty")
	}
	f, err := families.Tagged(b[0])
	if err != nil {
		return nil, err
	}
	return f.DecodeTask(b[1:], maxWeights)
}

// WriteBlock writes the form that ReadBlock reads, and returns its size.
func WriteBlock(w io.Writer, block ml.Block) (int64, error) {
	f, err := families.Named(block.Kind())
	if err != nil {
		return 0, err
	}
	if _, err := w.Write([]byte{f.Tag}); err != nil {
		return 0, err
	}
	size, err := block.WriteTo(w)
	return 1 + size, err
}

// ReadBlock reads a block of size bytes, which may come from anyone.
func ReadBlock(r io.Reader, size int64) (ml.Block, error) {
	var tag [1]byte
	if _, err := io.ReadFull(io.LimitReader(r, size), tag[:]); err != nil {
		return nil, fmt.Errorf("the block is empty: %w", err)
	}
	f, err := families.Tagged(tag[0])
	if err != nil {
		return nil, err
	}
	block, err := f.ReadBlock(r, size-1)
	if err != nil {
		return nil, err // A nil pointer must not become a Block that is not nil.
	}
	return block, nil
}

// A Hash names a block: the SHA-256 of what WriteBlock writes.
type Hash [sha256.Size]byte

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// Digest returns the hash and the size of what WriteBlock writes.
func Digest(block ml.Block) (hash Hash, size int64) {
	hasher := sha256.New()
	size, _ = WriteBlock(hasher, block) // A hash never fails to write, and no job runs on a block without a family.
	return Hash(hasher.Sum(nil)), size
}
