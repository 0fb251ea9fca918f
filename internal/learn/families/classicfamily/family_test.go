package classicfamily_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/learn/families/classicfamily"
)

func TestClassicShapesAreBounded(t *testing.T) {
	const limit = 4_000_000
	require.NoError(t, classicfamily.CheckSize(784, 1024, 1000, limit))
	require.NoError(t, classicfamily.CheckSize(16, 20, 26, 1000), "a low limit that the weights are within")
	require.ErrorContains(t, classicfamily.CheckSize(16, 2_000_000_000, 2_000_000_000, limit), "weights")
	require.ErrorContains(t, classicfamily.CheckSize(16, 1, 1_000_000, limit), "a layer has 1000000 units")
}
