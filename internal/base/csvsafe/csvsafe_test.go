package csvsafe_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/base/csvsafe"
)

func TestCell(t *testing.T) {
	for _, text := range []string{"", "cat", "-1", "+2.5", "-1e-3", "-5%", "a=b", "<script>", "é"} {
		require.Equal(t, text, csvsafe.Cell(text))
	}
	for _, text := range []string{"=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=A1", "-Inf", "-"} {
		require.Equal(t, "'"+text, csvsafe.Cell(text))
	}
}
