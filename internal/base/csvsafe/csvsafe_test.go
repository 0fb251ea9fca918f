package csvsafe_test

import (
	"strings"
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

func TestWriterQuotesWhereASpreadsheetMayCut(t *testing.T) {
	var out strings.Builder
	require.NoError(t, csvsafe.NewWriter(&out).WriteAll([][]string{{"a;=1+1", "b\t=1", "plain"}, {`say "hi"`, "x,y\nz", " lead"}}))
	require.Equal(t, "\"a;=1+1\",\"b\t=1\",plain\n\"say \"\"hi\"\"\",\"x,y\nz\",\" lead\"\n", out.String())
}
