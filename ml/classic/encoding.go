package classic

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
)

// The binary forms are little-endian and start with a version byte.
//
//	weights: version, features, hidden, classes (uint32), V, W (float64)
//	task:    version, eta (float64), epochs (int64), weights
const (
	weightsVersion = 1
	weightsHeader  = 1 + 3*4
	taskVersion    = 1
	taskHeader     = 1 + 8 + 8
)

func appendFloats(b []byte, values []float64) []byte {
	for _, v := range values {
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(v))
	}
	return b
}

func decodeFloats(values []float64, b []byte) {
	for i := range values {
		values[i] = math.Float64frombits(binary.LittleEndian.Uint64(b[8*i:]))
	}
}

func (w Weights) appendBinary(b []byte) ([]byte, error) {
	if err := w.check(); err != nil {
		return nil, err
	}
	b = append(slices.Grow(b, weightsHeader+8*w.count()), weightsVersion)
	for _, n := range []int{w.Features, w.Hidden, w.Classes} {
		b = binary.LittleEndian.AppendUint32(b, uint32(n))
	}
	return appendFloats(appendFloats(b, w.V), w.W), nil
}

// decodeWeights allocates no more than len(b) bytes, whatever b declares.
func decodeWeights(b []byte) (Weights, error) {
	if len(b) < weightsHeader {
		return Weights{}, errors.New("the weights are cut short")
	}
	if b[0] != weightsVersion {
		return Weights{}, versionError("the weights are", b[0], weightsVersion)
	}
	size := func(i int) int64 { return int64(int32(binary.LittleEndian.Uint32(b[1+4*i:]))) }
	features, hidden, classes := size(0), size(1), size(2)
	w := Weights{Features: int(features), Hidden: int(hidden), Classes: int(classes)}
	if features < 0 || hidden < 1 || classes < 1 {
		return Weights{}, w.check()
	}
	b = b[weightsHeader:]
	inV, inW := (hidden+1)*classes, (features+1)*hidden
	if len(b)%8 != 0 || int64(len(b)/8)-inV != inW {
		return Weights{}, fmt.Errorf("the weights have %d bytes, which does not fit %s", len(b), w.shape())
	}
	values := make([]float64, len(b)/8)
	decodeFloats(values, b)
	w.V, w.W = values[:inV:inV], values[inV:]
	return w, nil
}

func versionError(subject string, got, known byte) error {
	return fmt.Errorf("%s in format %d, and this gaggle reads format %d: use the same version of gaggle everywhere", subject, got, known)
}

// AppendBinary appends the form that [DecodeTask] reads.
func (t *Task) AppendBinary(b []byte) ([]byte, error) {
	b = append(b, taskVersion)
	b = binary.LittleEndian.AppendUint64(b, math.Float64bits(t.Eta))
	b = binary.LittleEndian.AppendUint64(b, uint64(t.Epochs))
	return t.Weights.appendBinary(b)
}

// DecodeTask is the inverse of [Task.AppendBinary]. b may come from anyone.
func DecodeTask(b []byte) (*Task, error) {
	if len(b) < taskHeader {
		return nil, errors.New("the task is cut short")
	}
	if b[0] != taskVersion {
		return nil, versionError("the task is", b[0], taskVersion)
	}
	weights, err := decodeWeights(b[taskHeader:])
	if err != nil {
		return nil, err
	}
	return &Task{
		Weights: weights,
		Eta:     math.Float64frombits(binary.LittleEndian.Uint64(b[1:])),
		Epochs:  int(int64(binary.LittleEndian.Uint64(b[9:]))),
	}, nil
}
