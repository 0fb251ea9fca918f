package mlp

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"io"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func encodeTask(t testing.TB, task *Task) []byte {
	b, err := task.AppendBinary(nil)
	require.NoError(t, err)
	return b
}

func encodeExamples(t testing.TB, e *Block) []byte {
	var b bytes.Buffer
	n, err := e.WriteTo(&b)
	require.NoError(t, err)
	require.EqualValues(t, b.Len(), n)
	return b.Bytes()
}

func readExamples(b []byte) (*Block, error) {
	return ReadBlock(bytes.NewReader(b), int64(len(b)))
}

// patched returns a copy of b with some words replaced.
func patched(b []byte, offset int, words ...uint32) []byte {
	b = slices.Clone(b)
	for i, word := range words {
		binary.LittleEndian.PutUint32(b[offset+4*i:], word)
	}
	return b
}

const nanBits = 0x7fc00000

func TestATaskSurvivesItsBinaryForm(t *testing.T) {
	task := smallTask(1<<60, 9).(*Task)
	b, err := task.AppendBinary([]byte("kept"))
	require.NoError(t, err)
	decoded, err := DecodeTask(bytes.TrimPrefix(b, []byte("kept")))
	require.NoError(t, err)
	clear(b)
	require.Equal(t, task, decoded)
	require.Equal(t, 3*(5*6+7*3), decoded.Parameters())
}

func TestDecodeTaskRefusesDamage(t *testing.T) {
	good := encodeTask(t, smallTask(1, 0).(*Task))
	const epochs, from, networks, count, widths = 17, 25, 49, 53, 57 // offsets
	for message, b := range map[string][]byte{
		"version 9":                 append([]byte{9}, good[1:]...),
		"regression with 3 outputs": append([]byte{2}, good[1:]...),
		"0 epochs":                  patched(good, epochs, 0),
		"batches of 4294967295":     patched(good, epochs+4, math.MaxUint32),
		"rates is out of range":     patched(good, from+8, nanBits),
		"out of range":              patched(good, from, math.Float32bits(-1)),
		"4294967294 layers":         patched(good, count, math.MaxUint32),
		"a layer of 0 units":        patched(good, widths+4, 0),
		"do not fit":                patched(good, networks, 0),
		"do not fit its":            patched(good, networks, 4),
		"do not fit its shape":      patched(good, widths, 1<<31-2, 1<<31-2, 1<<31-2),
		"weights do not fit":        append(slices.Clone(good), 0),
		"weight that is not finite": patched(good, len(good)-4, nanBits),
	} {
		_, err := DecodeTask(b)
		require.ErrorContains(t, err, message)
	}
	for n := range good {
		_, err := DecodeTask(good[:n])
		require.Error(t, err, "cut to %d bytes", n)
	}
}

// The hash of this form names a block, so it must be the same on every machine.
func TestExamplesHaveOneBinaryForm(t *testing.T) {
	require.Equal(t, "01000000"+"02000000"+"0100000000000000"+"0000803f"+"000000c0"+"ffffffff",
		hex.EncodeToString(encodeExamples(t, NewBlock(2, []float32{1, -2}, []int32{-1}))))

	large := clouds(1, 20_000, 3, 4)
	read, err := readExamples(encodeExamples(t, large))
	require.NoError(t, err)
	require.Equal(t, large, read)
	require.EqualValues(t, 20_000*4*4, read.Size())
}

func TestReadBlockRefusesDamage(t *testing.T) {
	good := encodeExamples(t, clouds(1, 3, 2, 2))
	for message, b := range map[string][]byte{
		"version 7":              patched(good, 0, 7),
		"of 0 features":          patched(good, 4, 0, 9),
		"of 4294967295 features": patched(good, 4, math.MaxUint32),
		"cannot hold":            patched(good, 8, 3, 1<<30),
		"not finite":             patched(good, 16, nanBits),
		"label below -1":         patched(good, len(good)-4, 1<<31),
	} {
		_, err := readExamples(b)
		require.ErrorContains(t, err, message)
	}
	for n := range good {
		_, err := readExamples(good[:n])
		require.Error(t, err, "cut to %d bytes", n)
	}
	_, err := ReadBlock(bytes.NewReader(good[:20]), int64(len(good)))
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

func sampleLearner() *Learner {
	return NewLearner(Recipe{Hidden: []int{6, 5}, Ensemble: 2, Rounds: 20, Epochs: 4, Momentum: new(0.5), Seed: 1}, 4, 3)
}

// The sample is sampleLearner after 10 rounds on clouds(1, 60, 4, 3). Checkpoints
// hold this form: never regenerate the file.
func TestTheFirstVersionOfTheStateStillOpens(t *testing.T) {
	sample, err := os.ReadFile("testdata/learner-v1.bin")
	require.NoError(t, err)
	l, data := sampleLearner(), clouds(2, 90, 4, 3)
	require.Greater(t, errorRate(t, l, 1, data), 0.3)
	require.NoError(t, l.UnmarshalBinary(sample))
	require.Zero(t, errorRate(t, l, 1, data))
	require.Equal(t, sample, state(t, l))
}

func TestUnmarshalRefusesAnotherStateAndChangesNothing(t *testing.T) {
	l := sampleLearner()
	good := state(t, l)
	for message, b := range map[string][]byte{
		"version 2":               append([]byte{2}, good[1:]...),
		"not an ensemble of 2":    nil,
		"the widths [4 6 5 3]":    state(t, NewLearner(Recipe{Hidden: []int{5, 6}, Ensemble: 2}, 4, 3)),
		"where its shape needs":   good[:len(good)-1],
		"number that is not fini": patched(patched(good, 40, 0), len(good)-4, nanBits),
	} {
		require.ErrorContains(t, l.UnmarshalBinary(b), message)
		require.Equal(t, good, state(t, l))
	}
}

func FuzzDecodeTask(f *testing.F) {
	f.Add(encodeTask(f, steadyTask(shape{2, 3, 2}, 2)))
	f.Add(encodeTask(f, steadyTask(shape{1, 1}, 1)))
	f.Fuzz(func(t *testing.T, b []byte) {
		task, err := DecodeTask(b)
		if err != nil {
			return
		}
		require.Equal(t, b, encodeTask(t, task))
		task.settings.Epochs = min(task.settings.Epochs, 2)
		delta := run(t, task, 1, clouds(1, 3, task.shape.features(), task.shape.classes()), 0)
		require.Len(t, delta.F32, task.Parameters())
	})
}

func FuzzReadBlock(f *testing.F) {
	f.Add(encodeExamples(f, clouds(1, 3, 2, 2)))
	f.Fuzz(func(t *testing.T, b []byte) {
		if e, err := readExamples(b); err == nil {
			require.Equal(t, b, encodeExamples(t, e))
		}
	})
}
