package crew

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestLendingPausesOnlyWhenDelaysOutweighTheHelp(t *testing.T) {
	const ms = time.Millisecond
	var l ledger
	l.helped(5 * ms)
	l.delayed(100*ms, ms)
	require.False(t, l.paused(100*ms))

	l.delayed(100*ms, ms)
	require.True(t, l.paused(129*ms))
	require.False(t, l.paused(130*ms))

	l.delayed(131*ms, ms)
	require.Equal(t, 120*ms, l.pause, "a delay straight after a pause lengthens the next")
	l.delayed(900*ms, ms)
	require.Equal(t, 30*ms, l.pause, "a calm spell forgives")
	l.delayed(time.Minute, time.Minute)
	require.Equal(t, longestPause, l.pause)
}
