package work_test

import (
	"bytes"
	"crypto/sha256"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/cluster/work"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
	"github.com/gaggle/gaggle/ml/mlp"
)

func TestBlocksSurviveTheirFormAndAreNamedByIt(t *testing.T) {
	builder := classic.NewBlockBuilder(2)
	builder.Append([]float64{1, 2}, 1)
	for _, block := range []ml.Block{builder.Block(), mlp.NewBlock(2, []float32{1, 2}, []int32{1})} {
		var form bytes.Buffer
		_, err := work.WriteBlock(&form, block)
		require.NoError(t, err)
		hash, size := work.Digest(block)
		require.Equal(t, work.Hash(sha256.Sum256(form.Bytes())), hash)
		require.EqualValues(t, form.Len(), size)

		read, err := work.ReadBlock(bytes.NewReader(form.Bytes()), size)
		require.NoError(t, err)
		require.Equal(t, block.Kind(), read.Kind())
		again, _ := work.Digest(read)
		require.Equal(t, hash, again)

		for cut := range size {
			read, err := work.ReadBlock(bytes.NewReader(form.Bytes()), cut)
			require.Error(t, err)
			require.True(t, read == nil)
		}
	}
	_, err := work.ReadBlock(bytes.NewReader([]byte("??")), 2)
	require.ErrorContains(t, err, "does not know")
}

func TestTasksSurviveTheirFormWithinTheLimit(t *testing.T) {
	for _, task := range []ml.Task{
		&classic.Task{Weights: classic.InitialWeights(100, 3, 2), Eta: 0.1, Epochs: 2},
		mlp.NewLearner(mlp.Recipe{Hidden: []int{3}, Ensemble: 1}, 100, 2).Task(ml.Position{Steps: 1}),
	} {
		const weights = 101*3 + 4*2
		form, err := work.EncodeTask(family.NewDeltaTask(task))
		require.NoError(t, err)
		decoded, err := work.DecodeTask(form, weights)
		require.NoError(t, err)
		again, err := work.EncodeTask(decoded)
		require.NoError(t, err)
		require.Equal(t, form, again)

		_, err = work.DecodeTask(form, weights-1)
		require.ErrorContains(t, err, "has 311 weights, and the limit is 310")
		for cut := range 64 {
			_, err = work.DecodeTask(form[:cut], weights)
			require.Error(t, err)
		}
	}
}
