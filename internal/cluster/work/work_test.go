package work_test

import (
	"bytes"
	"crypto/sha256"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/cluster/work"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
	"github.com/gaggle/gaggle/ml/mlp"
)

func TestBlocksSurviveTheirFormAndAreNamedByIt(t *testing.T) {
	builder := classic.NewShardBuilder(2)
	builder.Append([]float64{1, 2}, 1)
	for _, block := range []ml.Block{builder.Shard(), mlp.NewExamples(2, []float32{1, 2}, []int32{1})} {
		var form bytes.Buffer
		require.NoError(t, work.WriteBlock(&form, block))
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
		form, err := work.EncodeTask(task)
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

func TestClassicShapesAreBounded(t *testing.T) {
	const limit = 4_000_000
	require.NoError(t, work.CheckClassic(784, 1024, 1000, limit))
	require.NoError(t, work.CheckClassic(16, 20, 26, 1000), "a low limit that the weights are within")
	require.ErrorContains(t, work.CheckClassic(16, 2_000_000_000, 2_000_000_000, limit), "weights")
	require.ErrorContains(t, work.CheckClassic(16, 1, 1_000_000, limit), "a layer has 1000000 units")
}
