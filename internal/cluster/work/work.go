// Package work gives tasks and blocks of either model one binary form, for the
// calls between Go processes. The form is a byte that names the model, and then
// the model's own form, which carries its version.
package work

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
	"github.com/gaggle/gaggle/ml/mlp"
)

const (
	classicTag = 'c'
	mlpTag     = 'm'
)

// weightsPerUnit ties a layer's width to the limit on weights. Training keeps a
// value for each unit and each row in hand, so a very wide model needs far more
// memory than its weights do.
const weightsPerUnit = 64

// harmlessWidth is allowed however low that limit is.
const harmlessWidth = 1024

func tag(kind ml.Kind) byte {
	if kind == ml.MLP {
		return mlpTag
	}
	return classicTag
}

func unknownModel(tag byte) error {
	return fmt.Errorf("the model's tag is %#x, which this version of gaggle does not know", tag)
}

// EncodeTask returns the form that DecodeTask reads.
func EncodeTask(task ml.Task) ([]byte, error) {
	return task.AppendBinary([]byte{tag(task.Kind())})
}

// DecodeTask reads a task of at most maxWeights weights. b may come from anyone.
func DecodeTask(b []byte, maxWeights int) (ml.Task, error) {
	if len(b) == 0 {
		return nil, errors.New("the task is empty")
	}
	switch b[0] {
	case classicTag:
		task, err := classic.DecodeTask(b[1:])
		if err == nil {
			err = CheckClassic(task.Weights.Features, task.Weights.Hidden, task.Weights.Classes, maxWeights)
		}
		if err != nil {
			return nil, err
		}
		return task, nil
	case mlpTag:
		task, err := mlp.DecodeTask(b[1:])
		if err == nil {
			err = checkWeights(int64(task.Parameters()), maxWeights)
		}
		if err != nil {
			return nil, err
		}
		return task, nil
	}
	return nil, unknownModel(b[0])
}

// CheckClassic refuses a classic model that is beyond the limit on weights.
func CheckClassic(features, hidden, classes, maxWeights int) error {
	if err := checkWeights((int64(features)+1)*int64(hidden)+(int64(hidden)+1)*int64(classes), maxWeights); err != nil {
		return err
	}
	if widest, limit := max(hidden, classes), max(maxWeights/weightsPerUnit, harmlessWidth); widest > limit {
		return fmt.Errorf("a layer has %d units, and the limit is %d (1/%d of --max-weights)", widest, limit, weightsPerUnit)
	}
	return nil
}

func checkWeights(weights int64, limit int) error {
	if weights > int64(limit) {
		return fmt.Errorf("the model has %d weights, and the limit is %d (--max-weights)", weights, limit)
	}
	return nil
}

// WriteBlock writes the form that ReadBlock reads.
func WriteBlock(w io.Writer, block ml.Block) error {
	if _, err := w.Write([]byte{tag(block.Kind())}); err != nil {
		return err
	}
	_, err := block.WriteTo(w)
	return err
}

// ReadBlock reads a block of size bytes, which may come from anyone.
func ReadBlock(r io.Reader, size int64) (ml.Block, error) {
	var first [1]byte
	if _, err := io.ReadFull(io.LimitReader(r, size), first[:]); err != nil {
		return nil, fmt.Errorf("the block is empty: %w", err)
	}
	switch first[0] {
	case classicTag:
		return asBlock(classic.ReadShard(r, size-1))
	case mlpTag:
		return asBlock(mlp.ReadExamples(r, size-1))
	}
	return nil, unknownModel(first[0])
}

// asBlock keeps a nil pointer from becoming a Block that is not nil.
func asBlock[B ml.Block](block B, err error) (ml.Block, error) {
	if err != nil {
		return nil, err
	}
	return block, nil
}

// A Hash names a block: the SHA-256 of what WriteBlock writes.
type Hash [sha256.Size]byte

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// Digest returns the hash and the size of what WriteBlock writes.
func Digest(block ml.Block) (hash Hash, size int64) {
	hasher := sha256.New()
	// A hash never fails to write.
	hasher.Write([]byte{tag(block.Kind())})
	size, _ = block.WriteTo(hasher)
	return Hash(hasher.Sum(nil)), size + 1
}
