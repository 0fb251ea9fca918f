package classic

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/ml"
)

// The samples were written by the first version of each format. Never regenerate them.
func sample(t testing.TB, name string) []byte {
	b, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return b
}

func TestTheFirstFormatsStillOpen(t *testing.T) {
	weights := Weights{Features: 1, Hidden: 1, Classes: 2, V: []float64{1, 2, 3, 4}, W: []float64{-0.5, 0.25}}
	learner := NewLearner(InitialWeights(1, 1, 2), 0, 0)
	require.NoError(t, learner.UnmarshalBinary(sample(t, "weights-v1.bin")))
	require.Equal(t, weights, learner.Weights())

	task, err := DecodeTask(sample(t, "task-v1.bin"))
	require.NoError(t, err)
	require.Equal(t, &Task{Weights: weights, Eta: 0.125, Epochs: -3}, task)

	b := sample(t, "shard-v1.bin")
	shard, err := ReadBlock(bytes.NewReader(b), int64(len(b)))
	require.NoError(t, err)
	require.Equal(t, [][]float64{{1.5, -2, 7}, {3, 4, -1}}, rowsIn(shard))
}

func TestEveryCutAndAnotherVersionAreRefused(t *testing.T) {
	for name, decode := range map[string]func([]byte) error{
		"weights-v1.bin": NewLearner(InitialWeights(1, 1, 2), 0, 0).UnmarshalBinary,
		"task-v1.bin":    func(b []byte) error { _, err := DecodeTask(b); return err },
		"shard-v1.bin":   func(b []byte) error { _, err := ReadBlock(bytes.NewReader(b), int64(len(b))); return err },
	} {
		b := sample(t, name)
		for size := range b {
			require.Error(t, decode(b[:size]), name)
		}
		require.Error(t, decode(append(slices.Clone(b), make([]byte, 8)...)), name)
		b[0] = 2
		require.ErrorContains(t, decode(b), "in format 2, and this gaggle reads format 1")
	}
}

func TestDeclaredSizesAllocateNothing(t *testing.T) {
	allocated := allocatedBy(func() {
		for _, size := range []uint32{0, 1 << 20, math.MaxInt32, math.MaxUint32} {
			for field := range 3 {
				b := sample(t, "task-v1.bin")
				binary.LittleEndian.PutUint32(b[taskHeader+1+4*field:], size)
				_, err := DecodeTask(b)
				require.Error(t, err)
			}
		}
		for _, declared := range []struct{ features, rows int64 }{{math.MaxInt32, 1}, {2, 1 << 50}, {1 << 20, 1 << 20}} {
			b := sample(t, "shard-v1.bin")
			binary.LittleEndian.PutUint32(b[1:], uint32(declared.features))
			binary.LittleEndian.PutUint64(b[5:], uint64(declared.rows))
			_, err := ReadBlock(bytes.NewReader(b), blockHeader+declared.rows*(8*declared.features+4))
			require.ErrorIs(t, err, io.ErrUnexpectedEOF)
		}
	})
	require.Less(t, allocated, int64(1<<20))
}

// FuzzDecoders checks that whatever is accepted encodes to the same bytes, and can be trained on.
func FuzzDecoders(f *testing.F) {
	var rows bytes.Buffer
	_, err := shardOf([][]float64{{1, 0}, {2, 1}}).WriteTo(&rows)
	require.NoError(f, err)
	f.Add(sample(f, "task-v1.bin"), sample(f, "shard-v1.bin"))
	f.Add(sample(f, "task-v1.bin"), rows.Bytes())
	workers := ml.NewWorkers(1)
	f.Fuzz(func(t *testing.T, taskBytes, shardBytes []byte) {
		task, taskErr := DecodeTask(taskBytes)
		if taskErr == nil {
			again, err := task.AppendBinary(nil)
			require.NoError(t, err)
			require.Equal(t, taskBytes, again)
		}
		shard, shardErr := ReadBlock(bytes.NewReader(shardBytes), int64(len(shardBytes)))
		if shardErr == nil {
			var again bytes.Buffer
			_, err := shard.WriteTo(&again)
			require.NoError(t, err)
			require.Equal(t, shardBytes, again.Bytes())
		}
		if taskErr == nil && shardErr == nil && task.Weights.Features == shard.Features() && shard.Rows() > 0 {
			task.Epochs = 2
			for _, p := range paths() {
				require.Len(t, p.run(t, workers, task, shard), task.Weights.count())
			}
		}
	})
}
