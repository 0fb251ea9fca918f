package fleet

import (
	"context"
	"errors"
	"time"

	"github.com/gaggle/gaggle/internal/base/pause"
	"github.com/gaggle/gaggle/internal/cluster/nodefile"
	"github.com/gaggle/gaggle/internal/cluster/remote"
)

// Retries start quickly, because a Go node is up in milliseconds.
const firstPause, longestPause = 10 * time.Millisecond, 250 * time.Millisecond

// Ping asks once whether a compute node, or else a coordinator, answers.
func Ping(ctx context.Context, entry nodefile.Entry, config remote.Config, wantCoordinator bool) Outcome {
	node := remote.New(entry, config)
	defer node.Close()
	info, coordinator, err := node.Identify(ctx)
	outcome := Outcome{Address: entry.Address(), State: Down}
	switch {
	case errors.Is(err, remote.ErrSilent):
		outcome.State, outcome.Cause = Busy, err.Error()
	case err != nil:
		outcome.Cause = err.Error()
	case coordinator && !wantCoordinator:
		outcome.Cause = "it answers as a coordinator, not as a compute node"
	case !coordinator && wantCoordinator:
		outcome.Cause = "it answers as a compute node, not as a coordinator"
	default:
		outcome.State, outcome.Kind = Up, info.Kind()
	}
	return outcome
}

// Wait pings each compute node until it answers or ctx ends.
func Wait(ctx context.Context, nodes []nodefile.Entry, config remote.Config) []Outcome {
	return Each(nodes, func(entry nodefile.Entry) Outcome {
		outcome := Ping(ctx, entry, config, false)
		for delay := firstPause; outcome.State != Up && pause.For(ctx, delay) == nil; delay = min(2*delay, longestPause) {
			start := time.Now()
			next := Ping(ctx, entry, config, false)
			// A try that the deadline cut short at once has found out nothing.
			if next.State == Up || !expired(ctx) || time.Since(start) > longestPause {
				outcome = next
			}
		}
		return outcome
	})
}

// expired asks the clock too, because a dial notices a deadline a moment before its context does.
func expired(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	return ctx.Err() != nil || ok && !time.Now().Before(deadline)
}
