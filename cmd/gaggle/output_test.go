package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/urfave/cli/v2"
)

func TestJSONCannotSteerATerminal(t *testing.T) {
	var out strings.Builder
	require.NoError(t, printJSON(&cli.Context{App: &cli.App{Writer: &out}}, []string{"\x1b[2J\x7f\u009b\n<é>"}))
	require.Equal(t, `["\u001b[2J\u007f\u009b\n<é>"]`+"\n", out.String())
}
