package npz

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnEmptyArrayIsReadBack(t *testing.T) {
	var file bytes.Buffer
	w := NewWriter(&file)
	Put(w, "none", []float64(nil))
	require.NoError(t, w.Close())
	r, err := NewReader(file.Bytes())
	require.NoError(t, err)
	values, shape, err := Get[float64](r, "none")
	require.NoError(t, err)
	require.Empty(t, values)
	require.Equal(t, []int{0}, shape)
}
